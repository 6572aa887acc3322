package state

import (
	"errors"
	"io/fs"
	"os"
	"strings"
)

// Scope is how much of its worktree an app gets that is started in a subfolder.
type Scope string

// The scopes.
const (
	Undecided     Scope = ""
	WholeWorktree Scope = "worktree"
	OnlyFolder    Scope = "folder"
)

// Scope returns the person's answer for a folder. It counts only while the folder
// lies in the worktree that they were asked about.
func (d Dir) Scope(folder, top string) (Scope, error) {
	text, err := os.ReadFile(d.record("scopes", folder))
	if errors.Is(err, fs.ErrNotExist) {
		return Undecided, nil
	}
	if scope, of, _ := strings.Cut(string(text), " "); of == top {
		return Scope(scope), err
	}
	return Undecided, err
}

// SetScope records what [Dir.Scope] returns.
func (d Dir) SetScope(folder, top string, scope Scope) error {
	return d.write(d.record("scopes", folder), string(scope)+" "+top)
}
