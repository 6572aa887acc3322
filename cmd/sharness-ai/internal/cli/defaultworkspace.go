package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/discover"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// How much of its worktree an app gets that is started in a subfolder.
const (
	undecided     = ""
	wholeWorktree = "worktree"
	onlyFolder    = "folder"
)

// chooseWorkspace returns the level-5 document of the flags. Without --workspace it refuses
// a folder of keys, and gives a subfolder its whole worktree if the person has said so.
func (f *sentenceFlags) chooseWorkspace(host launcher.Host, program string, args ...string) (*policy.Intent, error) {
	intent, err := f.intent(host, program, args...)
	if err != nil || f.workspace != "." || f.workspaceFlag.Changed {
		return intent, err
	}
	dir := intent.Contain.Workspace
	site, err := discover.Survey(intent, host)
	switch {
	case err != nil:
		return nil, err
	case site.Unfit != "":
		return nil, &launcher.Error{
			Exit: launcher.ExitRefused, Err: fmt.Errorf("%q is not taken as the workspace, since it holds %s", dir, site.Unfit),
			Hint: "start in a project's folder; if the app should have this one, add --workspace .",
		}
	case site.Top == "":
		return intent, nil
	}
	saved, err := host.State.Read("scopes", dir)
	scope, top, _ := strings.Cut(saved, " ")
	if top != site.Top { // an answer counts only while the folder lies in the worktree that it was about
		scope = undecided
	}
	if err == nil && scope == undecided && f.mayAsk && atTerminal() {
		scope = askScope(dir, site.Top)
		if scope != undecided {
			err = host.State.Write("scopes", dir, scope+" "+site.Top)
		}
	}
	if err != nil {
		return nil, launcher.StateError(err)
	}
	if scope != wholeWorktree {
		return intent, nil
	}
	f.workspace, f.homeOf = site.Top, dir
	return f.intent(host, program, args...)
}

func atTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
}

func askScope(dir, top string) (scope string) {
	say.Line(os.Stderr, "%s is a part of the git worktree %s", dir, top)
	fmt.Fprint(os.Stderr, "  y  the app gets the whole worktree, and can commit\n"+
		"  n  it writes only this folder, and git is read-only\n"+
		"Your answer is kept for this folder; --workspace overrides it.\n")
	for lines := bufio.NewScanner(os.Stdin); ; { // a terminal gives one line for each read, so the app loses no input
		fmt.Fprint(os.Stderr, "The whole worktree? [y/n] ")
		if !lines.Scan() {
			fmt.Fprintln(os.Stderr)
			return undecided
		}
		switch strings.ToLower(strings.TrimSpace(lines.Text())) {
		case "y", "yes":
			return wholeWorktree
		case "n", "no":
			return onlyFolder
		}
	}
}
