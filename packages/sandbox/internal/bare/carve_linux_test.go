package bare

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

func TestCarveNamesSiblings(t *testing.T) {
	top := t.TempDir()
	err := errors.Join(os.Mkdir(top+"/d", 0o755), os.Symlink("d/key", top+"/link"))
	for _, name := range []string{"open", "d/open", "d/key"} {
		err = errors.Join(err, os.WriteFile(top+"/"+name, nil, 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
	got := rules([]spec.Mount{{Kind: spec.Bind, Path: top, Source: top, Dir: true, Rights: spec.Read}, {Kind: spec.Mask, Path: top + "/d/key"}})
	slices.SortFunc(got, func(a, b spec.Rule) int { return strings.Compare(a.Path, b.Path) })
	want := []spec.Rule{
		{Path: top, Dir: true, Rights: spec.List}, {Path: top + "/d", Dir: true, Rights: spec.List},
		{Path: top + "/d/open", Rights: spec.Read}, {Path: top + "/open", Rights: spec.Read},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
