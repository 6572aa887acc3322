package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// EarlierHashes returns what the first release recorded of a file: its document's
// hash at the start of each session that did not see it end unchanged.
func (d Dir) EarlierHashes(file string) (hashes []policy.Hash, _ error) {
	dir := d.record("policies", file)
	sessions, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, session := range sessions {
		was, err := os.ReadFile(filepath.Join(dir, session.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		hashes = append(hashes, policy.Hash(was))
	}
	return hashes, nil
}

// ReplaceEarlierHashes is called when the person has vouched for such a file. The
// records of sessions that are still running stay, with the new hash.
func (d Dir) ReplaceEarlierHashes(file string, hash policy.Hash, running func(session string) bool) (err error) {
	dir := d.record("policies", file)
	sessions, _ := os.ReadDir(dir) // none, if it cannot be read
	for _, session := range sessions {
		if record := filepath.Join(dir, session.Name()); running(session.Name()) {
			err = errors.Join(err, d.write(record, string(hash)))
		} else {
			_ = os.Remove(record) // a record left behind only asks for a hash
		}
	}
	return err
}
