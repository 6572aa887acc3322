package review

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// Discard removes a review, even one that can no longer be read.
func (s Store) Discard(name string) error {
	r, err := s.Open(name)
	if err != nil {
		if r, err = s.lock(name); err != nil {
			return err
		}
	}
	defer r.Close()
	if r.Applying {
		changes, _ := r.compare() // on an error, at worst a killed apply's temporary file stays
		r.sweep(changes)
	}
	return r.Remove()
}

// Remove deletes the review, and its record first, so that no half of one is ever applied.
func (r *Review) Remove() error {
	if err := os.Remove(filepath.Join(r.dir, recordFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := removeAll(r.dir); err != nil {
		return fmt.Errorf("remove %q: %w", r.dir, err)
	}
	return nil
}

// removeAll also opens the folders that were left closed.
func removeAll(file string) error {
	e, err := tree.Reach(file)
	if err != nil {
		return err
	}
	defer e.Close()
	return removeEntry(e)
}

func removeEntry(e tree.Entry) error {
	if err := unix.Unlinkat(e.Dir, e.Name, 0); !errors.Is(err, unix.EISDIR) {
		return err
	}
	if err := e.Chmod(0o700); err != nil {
		return err
	}
	dir, err := os.OpenFile(e.ProcPath(), os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	for i := 0; err == nil && i < len(names); i++ {
		err = removeEntry(tree.Entry{Dir: int(dir.Fd()), Name: names[i]})
	}
	if err != nil {
		return err
	}
	return unix.Unlinkat(e.Dir, e.Name, unix.AT_REMOVEDIR)
}
