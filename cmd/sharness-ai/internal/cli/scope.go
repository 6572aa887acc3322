package cli

import (
	"strings"

	"github.com/sharness-ai/sharness-go/packages/launcher/state"
)

// scope is how much of its worktree an app gets that is started in a subfolder.
type scope string

const (
	undecided     scope = ""
	wholeWorktree scope = "worktree"
	onlyFolder    scope = "folder"
)

// savedScope returns the person's answer for a folder. It counts only while the folder
// lies in the worktree that they were asked about.
func savedScope(dir state.Dir, folder, top string) (scope, error) {
	text, err := dir.Read("scopes", folder)
	if answer, of, _ := strings.Cut(text, " "); of == top {
		return scope(answer), err
	}
	return undecided, err
}

func saveScope(dir state.Dir, folder, top string, answer scope) error {
	return dir.Write("scopes", folder, string(answer)+" "+top)
}
