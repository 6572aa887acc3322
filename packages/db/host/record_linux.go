package dbhost

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// record lists the files beside a database that the apps are kept from. It is empty
// unless a session is running, or one has ended that could not vouch for them. Each
// running session has a shared lock on it.
type record struct{ file *os.File }

func recordFile(state, database string) string {
	return filepath.Join(state, "v1", "databases", fmt.Sprintf("%x", sha256.Sum256([]byte(database))))
}

// hasRecord reports whether a database's record lists anything.
func hasRecord(state, database string) bool {
	info, err := os.Stat(recordFile(state, database))
	return err == nil && info.Size() > 0
}

func openRecord(state, database string) (*record, error) {
	name := recordFile(state, database)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return nil, fmt.Errorf("keep SHarness's state: %w", err)
	}
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o600)
	return &record{file}, err
}

// update replaces the record's words with those that change returns, unless that
// fails. No other session updates a record meanwhile, and alone says that no other
// holds this one.
func (r *record) update(change func(words []string, alone bool) ([]string, error)) error {
	folder, err := os.Open(filepath.Dir(r.file.Name()))
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX); err != nil {
		return err
	}
	alone := unix.Flock(int(r.file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil
	text, err := io.ReadAll(io.NewSectionReader(r.file, 0, 1<<16))
	if err = errors.Join(err, unix.Flock(int(r.file.Fd()), unix.LOCK_SH)); err != nil {
		return err
	}
	words, err := change(strings.Fields(string(text)), alone)
	if err != nil {
		return err
	}
	n, err := r.file.WriteAt([]byte(strings.Join(words, "\n")), 0)
	return errors.Join(err, r.file.Truncate(int64(n)))
}
