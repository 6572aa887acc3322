package review

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

const (
	// journalFile is the journal of the review's [tree.Opener].
	journalFile = "opened"
	// journalReserve is enough for some hundred closed entries.
	journalReserve = 64 << 10
	// modesFile is format 1's journal: lines of an octal mode, and a quoted key or "#INODE".
	modesFile = "modes"
)

func (r *Review) readJournal() (err error) {
	r.opener, err = tree.NewOpener(filepath.Join(r.dir, journalFile))
	return err
}

// reserveJournal sets blocks aside, so that modes can be journalled even if the app fills the disk.
func (r *Review) reserveJournal() {
	f, err := os.OpenFile(filepath.Join(r.dir, journalFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err == nil {
		_ = unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, journalReserve) // not every file system can
		f.Close()
	}
}

// closeFormat1 gives what format 1 had opened up its true mode again. It goes upwards,
// since a mode can close a folder.
func (r *Review) closeFormat1() error {
	text, err := os.ReadFile(filepath.Join(r.dir, modesFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	modes := map[string]uint32{}
	for line := range strings.Lines(string(text)) {
		var mode uint32
		var key string
		_, err := fmt.Sscanf(line, "%o %q", &mode, &key) // a line that was cut short was never acted on
		if folder, rel, ok := strings.Cut(key, "/"); err == nil && ok {
			modes[filepath.Join(r.dir, folder, "upper", rel)] = mode
		}
	}
	for _, file := range slices.Backward(slices.Sorted(maps.Keys(modes))) {
		e, err := tree.Reach(file)
		if err == nil {
			err = e.Chmod(modes[file])
			e.Close()
		}
		if err != nil && !errors.Is(err, unix.EACCES) { // an earlier try has closed the way to it
			return fmt.Errorf("restore the mode of %q: %w", file, err)
		}
	}
	return os.Remove(filepath.Join(r.dir, modesFile))
}
