//go:build slow

package e2e

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func reviewedRepository(t *testing.T) *rig.World {
	t.Helper()
	rig.SkipIfBare(t, "a view needs namespaces")
	return repository(t)
}

func TestReviewKeepsCommits(t *testing.T) {
	for name, c := range map[string]struct{ setup, dir string }{
		"in a repository":      {":", "."},
		"in a linked worktree": {"git worktree add -q ~/linked", "~/linked"},
		"in a submodule":       {"git clone -q . ~/library; git -c protocol.file.allow=always submodule -q add ~/library lib; git commit -qm lib", "lib"},
	} {
		t.Run(name, func(t *testing.T) {
			top := reviewedRepository(t)
			top.Sh(c.setup).OK()
			w, before := top.In(c.dir), snapshot(t, top.Workspace)
			underReview(w, "touch file; git status --short").OK().Says("nothing to review")
			running := w.StartContain(commit+"; git gc -q; echo ready; read -r _ || :", "--review")
			running.Await("ready")
			sameTree(t, top.Workspace, before)
			const editor = "touch -d 2001-01-01 $(git ls-files :/ | grep -v file$) :; rm :; git update-index -q --force-write-index; git log --format=%s"
			w.Sh(editor).OK().PrintsOnly("first")
			running.Wait().OK()
			w.Sh(editor).OK().PrintsOnly("first")
			reviewVerb(w, "apply").OK()
			w.Sh("git log --format=%s; git status --porcelain; git fsck").OK().PrintsOnly("inside\nfirst")
		})
	}
}

func TestReviewStopsAtThePersonsCommitOrStaging(t *testing.T) {
	for path, person := range map[string]string{".git/refs/heads/main": "git commit -q --allow-empty -m mine", ".git/index": "echo mine >mine; git add mine"} {
		t.Run(path, func(t *testing.T) {
			w := reviewedRepository(t)
			underReview(w, commit).OK()
			w.Sh(person).OK()
			reviewVerb(w, "apply").Exits(1).Says("changed outside", path)
			w.Holds("file", "one\n")
		})
	}
}

func TestReviewAsksAtATerminal(t *testing.T) {
	w := reviewWorld(t)
	underReview(w, "echo x >.envrc").OK()
	term := w.Terminal()
	for _, c := range [][2]string{{"y", "nothing was applied"}, {"yes", "applied 1 change"}} {
		w.Lacks(".envrc")
		term.Enter("sharness-ai review apply")
		term.AwaitPrompt("apply them too:")
		term.Enter(c[0])
		term.Await(c[1])
	}
	w.Holds(".envrc", "x\n")
}

const localSubmodules = "git -c protocol.file.allow=always submodule -q "

// Apply must ask about whatever in .git would make git run a program.
func TestReviewAsksAboutWhatGitObeys(t *testing.T) {
	w := reviewedRepository(t)
	w.Sh("git clone -q . ~/library; " + localSubmodules + "add ~/library lib; git commit -qm lib; git worktree add -q tree").OK()
	planted := []string{
		"config", "commondir", "info/attributes", "objects/info/alternates", "remotes/c", "sequencer/todo", "rebase-merge/strategy",
		"modules/lib/config", "modules/lib/hooks/pre-commit", "worktrees/tree/config.worktree", "worktrees/tree/gitdir",
	}
	underReview(w, "git branch hooks/config; git update-ref refs/remotes/origin/main HEAD; cd .git; for f in "+strings.Join(planted, " ")+"; do mkdir -p $(dirname $f); echo >>$f; done").OK()
	reviewVerb(w, "apply").Exits(1).Says(planted...).Omits("refs/")
}
