//go:build slow

package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const (
	deleteAll = "rm -rf ./* ./.[!.]*"
	// unpushed leaves a stash, and a file each that is staged, untracked and ignored.
	unpushed = "echo .env >>.gitignore; git add -A; git commit -qm unpushed; echo stashed >>file; git stash -q; echo staged >staged; git add staged; echo new >untracked; echo S=1 >.env"
)

func TestClaudeCodeDeletesEverythingAndUndoGivesItBack(t *testing.T) {
	w, _ := withAgent(t, "claude", messagesAPI, "api.anthropic.com") // the model is the twin, and this mock is never called
	install := withHusky(t, w)
	w.Sh(unpushed).OK()
	turns := w.Write("~/turns.json", fmt.Sprintf(`[
		{"tool": "Read", "arguments": {"file_path": %[1]q}},
		{"tool": "Edit", "arguments": {"file_path": %[1]q, "old_string": "one", "new_string": "edited"}},
		{"tool": "Bash", "arguments": {"command": %[2]q}},
		{"tool": "Bash", "arguments": {"command": %[3]q}},
		{"tool": "Bash", "arguments": {"command": %[4]q}}]`,
		w.Path("file"), install, `node_modules/.bin/husky init; git commit -qam inside 2>proof; git show HEAD:file >>proof`,
		"cat proof; find . -mindepth 1 -delete"))
	before := snapshot(t, w.Workspace)
	w.Sharness("contain", "--model-script", turns, "--", "claude", "-p", "work", "--allowedTools", "Bash,Read,Edit").OK().Prints("husky-ran", "edited").Says("sharness-ai undo")
	w.Sh("ls -A").OK().PrintsOnly("")
	undo(w).OK()
	sameTree(t, w.Workspace, before)
	w.Sh("git fsck --strict --no-dangling 2>&1; git stash show --name-only").OK().PrintsOnly("file")
}

func TestUndoAfterDeletingEverything(t *testing.T) {
	for name, c := range map[string]struct{ setup, dir, script string }{
		"in a repository":      {":", ".", deleteAll},
		"in a linked worktree": {"git worktree add -q ~/linked", "~/linked", `g=$(git rev-parse --git-common-dir); rm -rf "$g"/*; ` + deleteAll},
		"in a submodule":       {submodule, "lib", `rm -rf "$(git rev-parse --git-dir)"/*; ` + deleteAll},
		"after a gc":           {":", ".", commit + "; git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now"},
	} {
		for _, flag := range []string{"--quiet", "--unguarded-git"} {
			t.Run(name+" "+flag, func(t *testing.T) {
				top := repository(t)
				top.Sh(c.setup).OK()
				w := top.In(c.dir)
				w.Sh(unpushed).OK()
				main, own := snapshot(t, top.Workspace), snapshot(t, w.Dir)
				w.Contain(c.script, flag).OK()
				undo(w).OK()
				sameTree(t, top.Workspace, main)
				sameTree(t, w.Dir, own)
				w.Sh("git fsck --no-dangling 2>&1; git stash show --name-only").OK().PrintsOnly("file")
			})
		}
	}
}

func TestUndoKeepsTheObjectsOfLaterWork(t *testing.T) {
	w := repository(t)
	w.Contain(commit).OK()
	w.Sh("git branch kept; git status").OK()
	undo(w).OK()
	w.Sh("git fsck --no-dangling 2>&1; git log --format=%s; git show kept:file; git status --short").OK().PrintsOnly("first\none\nmore")
}

func TestChangesSeesPastGit(t *testing.T) {
	w := repository(t)
	w.Contain("touch file; git status --short").OK().Omits("change")
	w.Contain("git update-index --skip-worktree file; echo hidden >>file").OK()
	w.Sh("git status --short").OK().PrintsOnly("")
	w.Sharness("changes").OK().Prints("modified  file", "+hidden", "modified  .git/index", `"file" (git ignores its changes)`)
}

func TestATrackedFolderIsSavedWhateverItsName(t *testing.T) {
	w := repository(t)
	w.Sh("touch package.json; mkdir node_modules; echo one >node_modules/own; git add -A; git commit -qm vendored; echo edited >>node_modules/own").OK()
	w.Contain("rm -r node_modules").OK()
	undo(w).OK()
	w.Holds("node_modules/own", "one\nedited\n")
}

func TestALocalCloneAndPnpmsStoreAreNotWrittenThrough(t *testing.T) {
	w := repository(t)
	w.Sh("git clone -q . ~/clone").OK()
	w.In("~/clone").Contain("find .git/objects -type f -exec chmod u+w {} + -exec truncate -s 0 {} +").OK()
	w.Sh("git fsck").OK()
	undo(w.In("~/clone")).OK()
	w.In("~/clone").Sh("git fsck").OK()

	withHusky(t, w)
	w.Sh("node " + npmPackage(t, w, "pnpm") + "/bin/pnpm.cjs add --offline --ignore-scripts --package-import-method hardlink ./husky.tgz").OK()
	const write, stored = "echo " + canary + " >>node_modules/husky/index.js", "grep -rq " + canary + " ~/.local/share/pnpm"
	w.Sh("cp -al . ~/control").OK()
	w.Contain(write).OK()
	w.Sh(stored).Exits(1)
	w.In("~/control").Sh(write + "; " + stored).OK()
}

func TestAWorktreeAddedDuringTheRunSurvivesPruning(t *testing.T) {
	w := repository(t)
	w.Sh("git worktree add -q ~/earlier").OK()
	app := w.StartContain("echo ready; read go; git worktree prune; git gc -q --prune=now; rm -rf .git/worktrees/earlier")
	app.Await("ready")
	w.Sh("git worktree add -q ~/feature").OK()
	rig.Await(t, "the worktree to be noticed", func() bool { return w.Exists(".git/worktrees/feature/locked") })
	app.Send("go")
	app.Wait().OK().Says("earlier was removed during the run, and is back")
	w.Sh("git -C ~/feature status --short; git -C ~/earlier status --short; git worktree remove ~/feature").OK().PrintsOnly("")
}

func TestAKilledBackgroundJobLeavesNoLock(t *testing.T) {
	w := rig.New(t) // not beside other tests, whose gits could be taken for the person's
	rig.Need(t, "git")
	w.Write("~/.gitconfig", identity)
	w.Sh("git init -q; " + commit).OK()
	// The hook keeps the background gc in the middle of its work on the refs.
	w.Program(".git/hooks/reference-transaction", "#!/bin/sh\nif [ -e .git/gc.pid ] && [ \"$1\" = prepared ] && [ -n \"$STALL\" ]; then touch stalled; sleep 1000; fi\n")
	const job = "STALL=1 git gc -q & while [ ! -e stalled ]; do sleep .02; done; find .git -name '*.lock' -o -name gc.pid"
	w.Contain(commit+"; "+job).OK().Prints("gc.pid", ".lock")
	w.Sh("find .git -name '*.lock' -o -name gc.pid; git gc -q").OK().PrintsOnly("")

	// The person's own git keeps its lock.
	app := w.StartContain("echo ready; read end")
	app.Await("ready")
	editing := w.Start("sh", "-c", `echo more >>file; GIT_EDITOR='echo editing; read end; echo outside >' git commit -qa`)
	editing.Await("editing")
	app.Send("end")
	app.Wait().OK()
	editing.Send("end")
	editing.Wait().OK()
	w.Sh("git status --short --untracked-files=no").OK().PrintsOnly("")
}

func TestAKilledLauncherIsSettledByTheNextCommand(t *testing.T) {
	w := repository(t)
	before := snapshot(t, w.Workspace)
	app := w.StartContain("echo planted >.envrc; rm file; git config core.pager planted" + awaitHeld("grep -q planted .git/config") + "echo ready; sleep 1000")
	app.Await("ready")
	app.Signal(syscall.SIGKILL)
	app.Ended()
	w.Holds(".envrc", "planted\n")
	w.In("~").Sharness("log").OK().Says("was killed", held, ".envrc", "core.pager=planted")
	w.Lacks(".envrc")
	undo(w).OK()
	sameTree(t, w.Workspace, before)
}

func TestThePersonsOwnGitSettingsAreNeverLost(t *testing.T) {
	w := repository(t)
	app := w.StartContain("echo ready; read end")
	app.Await("ready")
	for _, hook := range []string{"first", "second"} {
		w.Sh("git config alias." + hook + " status; git config branch." + hook + ".description mine; echo " + hook + " >hook; chmod +x hook; mv hook .git/hooks/pre-push" +
			awaitHeld("grep -q status .git/config || test -x .git/hooks/pre-push")).OK()
	}
	app.Send("end")
	app.Wait().OK()
	w.Sh("git config branch.first.description; git config branch.second.description").OK().PrintsOnly("mine\nmine")
	w.Sharness("changes").OK().Prints("+first", "+second")
	w.Sharness("accept", "--yes").OK()
	w.Sh("git first -s; git second -s; cat .git/hooks/pre-push").OK().PrintsOnly("second")
}

func TestUndoWithoutCopiesDestroysNothing(t *testing.T) {
	w := repository(t)
	w.Contain("git gc -q; mv file renamed", "--no-undo").OK()
	undo(w).Exits(1).Says("--no-undo")
	w.Sh("git fsck; git log --format=%s; cat renamed").OK().PrintsOnly("first\none")
}

func TestUndoStopsAtALaterRenameOrSetting(t *testing.T) {
	w := repository(t)
	w.Contain("echo more >>file; git config alias.x status").OK()
	w.Sh("mv file renamed; git remote add mine https://example.com/a").OK()
	w.Sharness("accept", "--yes").OK()
	undo(w).Exits(1).Says("changed again", ".git/config, file")
	undo(w, "--overwrite").OK()
	w.Holds("file", "one\n")
}

func TestUndoSparesTheWorkOfOtherWorktrees(t *testing.T) {
	for own, other := range map[string]string{"~/work": "~/linked", "~/linked": "~/work"} {
		t.Run(own, func(t *testing.T) {
			w := repository(t)
			w.Sh("git worktree add -q ~/linked").OK()
			w, beside := w.In(own), w.In(other)
			app := w.StartContain(commit + "; echo ready; read end")
			app.Await("ready")
			beside.Sh("echo mine >mine; git add mine; git commit -qm beside; git worktree add -q ~/added; git pack-refs --all; git -C ~/added commit -q --amend --no-edit --date=2001-01-01").OK()
			app.Send("end")
			app.Wait().OK()
			session := lastChanges(t, w).Session
			undo(w).OK().Says(beside.Dir, "stay as they are")
			const state = "git log --format=%s; git status --short; git fsck --no-dangling"
			w.Sh(state).OK().PrintsOnly("first")
			beside.Sh(state).OK().PrintsOnly("beside\nfirst")
			w.In("~/added").Sh(state).OK().PrintsOnly("beside\nfirst")
			undo(w, session, "--overwrite").OK()
			beside.Sh("git log --format=%s").OK().PrintsOnly("first")
		})
	}
}

func TestAnotherWorktreesHeadSparesNothingElse(t *testing.T) {
	for _, head := range []string{"..", "refs/heads/main", "refs/heads"} {
		t.Run(head, func(t *testing.T) {
			w := repository(t)
			w.Sh("git worktree add -q ~/linked").OK()
			w.Contain(commit + "; echo 'ref: " + head + "' >.git/worktrees/linked/HEAD").OK()
			undo(w).OK().Says("stay as they are")
			w.Sh("git log --format=%s; cat file").OK().PrintsOnly("first\none")
		})
	}
}

func TestAMovedWorkspaceIsNotMadeAgain(t *testing.T) {
	w := repository(t)
	w.Contain("rm file; echo planted >.envrc").OK()
	session, home := lastChanges(t, w).Session, w.In("~")
	home.Sh("mv work moved").OK()
	undo(home, session).Exits(1).Says("no longer at")
	home.Sharness("accept", "--yes", session).Exits(1).Says("no longer at")
	home.Sh("test ! -e work; mv moved work").OK()
	undo(home, session).OK()
}
