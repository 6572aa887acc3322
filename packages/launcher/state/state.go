// Package state is what SHarness remembers between launches, so that an app
// cannot widen its next one. No sandbox can see the folder.
//
//	sessions/NAME/       a session's audit log and approval socket
//	homes/NAME/          a lasting private home
//	v1/written/KEY       an app was given this path to write
//	v1/repos/KEY         the top of the repository that this workspace was in
//	v1/scopes/KEY        how much of its worktree this subfolder gets
//	v1/reviews/NAME/     what a run under review wrote; see package review
//	v1/checkpoints/      what runs can be undone to, and what they hold; see package workspace
//	v1/databases/KEY     the files beside this database that apps are kept from
//	v1/llm/key           what the llm door makes its stand-ins for secrets from
//	v1/kms/              the host's key for envelopes
//	v1/inputs/files      the accepted digest of each file that a policy was read from
//	v1/inputs/writers/   what each running session can write
//	v1/policies/KEY/NAME a policy file's hash, as the first release kept it
//	v1/seals/HOME/KEY    a link to a mount point that may be sealed in a shared home
//	v1/keep              how long sessions are kept; see [Keep]
//	v1/pruned            its time is when old sessions were last looked for
//
// A KEY is the SHA-256 of a path, in hex.
package state

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Dir is the state folder. It need not exist.
type Dir string

func (d Dir) record(kind, path string) string {
	key := sha256.Sum256([]byte(path))
	return filepath.Join(string(d), "v1", kind, hex.EncodeToString(key[:]))
}

// write replaces a record whole, so that neither another launch, a kill nor a full
// disk meets half of it.
func (d Dir) write(file, text string) error {
	draft := filepath.Join(string(d), "v1", ".draft-"+rand.Text())
	err := os.MkdirAll(filepath.Dir(file), 0o700)
	if err == nil {
		err = os.WriteFile(draft, []byte(text), 0o600)
	}
	if err == nil {
		err = os.Rename(draft, file)
	}
	if err != nil {
		os.Remove(draft)
		return fmt.Errorf("keep SHarness's state: %w", err)
	}
	return nil
}

// Session returns a session's folder.
func (d Dir) Session(name string) string { return filepath.Join(string(d), "sessions", name) }

// Reviews returns the folder of the pending reviews. Each is named for the session that began it.
func (d Dir) Reviews() string { return filepath.Join(string(d), "v1", "reviews") }

// Written reports whether an app was ever given this very path to write.
func (d Dir) Written(path string) bool {
	_, err := os.Lstat(d.record("written", path))
	return err == nil
}

// MarkWritten is called before an app is given a path to write.
func (d Dir) MarkWritten(path string) error {
	if d.Written(path) {
		return nil
	}
	return d.write(d.record("written", path), path)
}

// Read returns the record of one kind about a path, or "" if there is none.
func (d Dir) Read(kind, path string) (string, error) {
	text, err := os.ReadFile(d.record(kind, path))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(text), err
}

// Write records what [Dir.Read] returns, unless that is so already.
func (d Dir) Write(kind, path, text string) error {
	if have, err := d.Read(kind, path); err != nil || have == text {
		return err
	}
	return d.write(d.record(kind, path), text)
}
