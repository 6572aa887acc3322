package launch

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

func TestChanged(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) error { return os.WriteFile(dir+"/"+name, []byte(text), 0o600) }
	if err := errors.Join(write("same.rc", ""), write("edited.rc", ""), write("removed.rc", ""), write("target", ""), os.Symlink("target", dir+"/link.rc")); err != nil {
		t.Fatal(err)
	}
	snapshot := lookAt(hostpath.Resolver{Dir: dir}, []string{"./*.rc"})
	if changed := snapshot.changed(); len(changed) > 0 {
		t.Errorf("before any change: %v", changed)
	}
	if err := errors.Join(write("edited.rc", "x"), os.Remove(dir+"/removed.rc"), write("made.rc", ""), write("target", "x"), write("unwatched", "")); err != nil {
		t.Fatal(err)
	}
	want := []string{dir + "/edited.rc", dir + "/link.rc", dir + "/made.rc", dir + "/removed.rc"}
	if changed := snapshot.changed(); !slices.Equal(changed, want) {
		t.Errorf("got %v, want %v", changed, want)
	}
}
