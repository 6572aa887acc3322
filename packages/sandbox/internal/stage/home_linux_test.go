package stage

import (
	"errors"
	"os"
	"path"
	"slices"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

func TestAHomeIsSharedOnlyInOneMode(t *testing.T) {
	for first, other := range map[Mode]Mode{WithMounts: WithLinks, WithLinks: WithMounts} {
		home := t.TempDir()
		must(t, ClaimHome(home, first), ClaimHome(home, first))
		if err := ClaimHome(home, other); !errors.Is(err, spec.ErrHomeInUse) {
			t.Errorf("got %v", err)
		}
	}
}

func TestPrivateWritesAreWhatTheCommandWrote(t *testing.T) {
	home := t.TempDir()
	write := func(name string) {
		must(t, os.MkdirAll(path.Dir(home+name), 0o755), os.WriteFile(home+name, nil, 0o644))
	}
	write("/earlier")
	time.Sleep(30 * time.Millisecond) // past a tick of the clock that stamps files
	finder := newWriteFinder(&spec.Spec{
		Home: "/home/real", HomeAt: home, Private: []string{home},
		HomeFiles: []policy.HomeFile{{Path: "~/given"}}, HomeLinks: []spec.Symlink{{Name: "linked"}, {Name: "replaced"}},
	})
	for _, name := range []string{"/given", "/replaced", "/.cache/tool", "/go/pkg", "/notes/only/file"} {
		write(name)
	}
	must(t, os.Symlink("/elsewhere", home+"/linked"), os.Symlink("/home/real/shared", home+"/shared"))
	if got, want := finder.find(), []string{home + "/notes/only/file", home + "/replaced"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
