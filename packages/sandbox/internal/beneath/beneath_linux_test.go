package beneath

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// planted returns a folder in which an app has left ways to an outside file.
func planted(t *testing.T) (fd int, dir, outside string) {
	dir, outside = t.TempDir(), t.TempDir()+"/file"
	fd, err := unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err = errors.Join(err, os.WriteFile(outside, []byte("original"), 0o644),
		os.Symlink(outside, dir+"/soft"), os.Link(outside, dir+"/hard"), os.Symlink(filepath.Dir(outside), dir+"/folder")); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { unix.Close(fd) })
	return fd, dir, outside
}

func text(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func TestWriteFileFollowsNothing(t *testing.T) {
	fd, dir, outside := planted(t)
	for _, name := range []string{"soft", "hard", "folder/file"} {
		if text(dir+"/"+name) != "original" {
			t.Fatalf("%s does not lead outside", name)
		}
		if err := WriteFile(fd, name, []byte("new"), false); err != nil || text(dir+"/"+name) != "new" || text(outside) != "original" {
			t.Errorf("%s: %v, and outside is %q", name, err, text(outside))
		}
	}
	if err := WriteFile(fd, "soft", []byte("newer"), true); err != nil || text(dir+"/soft") != "new" {
		t.Errorf("keep: %v", err)
	}
}

func TestOpenRefusesALinkOnTheWay(t *testing.T) {
	fd, _, _ := planted(t)
	if _, err := Open(fd, "folder/file"); !errors.Is(err, unix.ELOOP) {
		t.Errorf("got %v", err)
	}
}

func TestEnsureKeepsWhatIsInTheWay(t *testing.T) {
	fd, dir, _ := planted(t)
	made, err := Ensure(fd, "hard/sub", true)
	unix.Close(made)
	moved, _ := filepath.Glob(dir + "/hard.moved-*")
	if info, _ := os.Lstat(dir + "/hard/sub"); err != nil || !info.IsDir() || len(moved) != 1 || text(moved[0]) != "original" {
		t.Errorf("error %v, moved %q", err, moved)
	}
}

func TestRemoveAllOpensClosedFolders(t *testing.T) {
	_, dir, outside := planted(t)
	if err := errors.Join(os.MkdirAll(dir+"/closed/deep", 0o755), os.Chmod(dir+"/closed", 0)); err != nil {
		t.Fatal(err)
	}
	RemoveAll(dir)
	if _, err := os.Lstat(dir); err == nil || text(outside) != "original" {
		t.Errorf("the folder: %v; outside: %q", err, text(outside))
	}
}
