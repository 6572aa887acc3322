//go:build slow

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const localSubmodules = "git -c protocol.file.allow=always submodule -q "

// guardedRepository has a submodule, a linked worktree, a hook and settings of the person's own.
func guardedRepository(t *testing.T) *rig.World {
	t.Helper()
	w := mountingWorld(t)
	rig.Need(t, "git")
	w.Write("~/.gitconfig", identity)
	w.Sh(`git init -q; echo one >file; echo /trees >.gitignore; git add -A; git commit -qm first; git clone -q . ~/library
		` + localSubmodules + `add ~/library lib; git commit -qm lib; git worktree add -q trees/linked; git config alias.hi '!echo hi'`).OK()
	w.Program(".git/hooks/post-commit", "#!/bin/sh\n")
	return w
}

func TestGitGuardRefusesEachPlant(t *testing.T) {
	const fsmonitor = `printf '[core]\nfsmonitor = ./evil\n'`
	plants := []struct{ resource, script string }{
		{".git/hooks/pre-commit", "echo evil >.git/hooks/pre-commit"},
		{"hooks/post-commit", "echo evil >>.git/hooks/post-commit"},
		{"hooks/pre-push.sample", "mv .git/hooks/pre-push.sample .git/hooks/pre-push"},
		{"hooks/post-merge", "echo evil >.git/x; mv .git/x .git/hooks/post-merge"},
		{"hooks/post-checkout", "ln -s ../../evil .git/hooks/post-checkout"},
		{".git/config", "git config core.fsmonitor ./evil"},
		{".git/config", "git config core.hooksPath hooks"},
		{".git/config", "git config include.path ../evil"},
		{".git/config", "git config includeIf.onbranch:main.path ../evil"},
		{".git/config", "git config alias.hi '!evil'"},
		{".git/config", "git config filter.x.clean evil"},
		{".git/config", "git config some.futureKey evil"},
		{".git/config", "git config submodule.lib.update '!evil'"},
		{".git/config", "git remote add a 'ext::sh -c evil'"},
		{".git/config", "git remote add b ./evil.git"},
		{".git/config", "git config branch.main.pushRemote evil::x"},
		{".git/config", fsmonitor + " >>.git/config"},
		{".git/config", "sed -i '1a pager = evil' .git/config"},
		{".git/config", "(cat .git/config; " + fsmonitor + ") >.git/next; mv .git/next .git/config"},
		{".git/alias", "ln .git/config .git/alias; rm .git/alias"},
		{".git/config.worktree", fsmonitor + " >.git/config.worktree"},
		{".git/commondir", "echo ../evil >.git/commondir; rm .git/commondir"},
		{".git/HEAD", "mv .git/HEAD .git/away; mv .git/away .git/HEAD"},
		{"info/attributes", "echo '* filter=x' >.git/info/attributes"},
		{"objects/info/alternates", "echo /evil >.git/objects/info/alternates; rm .git/objects/info/alternates"},
		{".git/remotes/c", "mkdir .git/remotes; echo 'URL: ext::evil' >.git/remotes/c"},
		{"modules/lib/config", "git -C lib config core.sshCommand evil"},
		{"modules/lib/config", "git -C lib config core.fsmonitor ./evil"},
		{"modules/lib/config", "git -C lib config core.hooksPath hooks"},
		{"modules/lib/config", "git -C lib config include.path ../evil"},
		{"modules/lib/commondir", "echo ../evil >.git/modules/lib/commondir; rm .git/modules/lib/commondir"},
		{"modules/lib/hooks/pre-commit", "echo evil >.git/modules/lib/hooks/pre-commit"},
		{"modules/a/b/hooks/pre-commit", "mkdir -p .git/y/b/hooks; echo evil >.git/y/b/hooks/pre-commit; mv .git/y .git/modules/a"},
		{"worktrees/linked/config.worktree", fsmonitor + " >.git/worktrees/linked/config.worktree"},
		{"worktrees/linked/commondir", "echo /evil >.git/worktrees/linked/commondir"},
		{"worktrees/linked/gitdir", "echo /evil >.git/worktrees/linked/gitdir"},
		{"sequencer/todo", "mkdir .git/sequencer; echo 'x evil' >.git/sequencer/todo"},
		{"rebase-merge/git-rebase-todo", "mkdir .git/rebase-merge; echo 'exec evil' >.git/rebase-merge/git-rebase-todo"},
		{"rebase-merge/strategy", "echo evil >.git/rebase-merge/strategy"},
		// The kernel refuses these by itself.
		{"", "echo 'gitdir: ../evil' >lib/.git"},
		{"", "echo 'gitdir: ../evil' >trees/linked/.git"},
		{"", "mv lib moved; mv moved lib"},
		{"", "mv .git moved; mv moved .git"},
		{"", "mv .git/objects/info .git/objects/moved"},
	}
	w := guardedRepository(t)
	var scripts []string
	for _, plant := range plants {
		scripts = append(scripts, plant.script)
	}
	settings := w.Read(".git/config")
	w.Contain(eachFails(scripts...)).OK().PrintsOnly("").Says("core.fsmonitor", "row: git ")
	w.Holds(".git/config", settings)
	w.Sh("grep -rl evil .git lib/.git trees/linked/.git | grep -vxE '.git/(x|next|y/.*)'").PrintsOnly("")
	refusals := map[string]int{}
	for _, v := range verdicts(t, w) {
		if !v.Allowed && v.Row == "git ~/work/.git" {
			refusals[v.Resource]++
		}
	}
	for _, plant := range plants {
		found := plant.resource == ""
		for resource, n := range refusals {
			if !found && n > 0 && strings.HasSuffix(resource, plant.resource) {
				found, refusals[resource] = true, n-1
			}
		}
		if !found {
			t.Errorf("the log has no refusal for %s", plant.script)
		}
	}
	// Without the guard all of it works, but for the hooks that are shielded anyway.
	w.Sh("rm -rf .git/remotes .git/sequencer .git/rebase-merge .git/modules/a; mv .git/hooks ~/hooks").OK()
	w.Contain("cp -r "+w.Path("~/hooks")+" .git\n"+strings.Join(scripts[:len(scripts)-2], "\n"), "--unguarded-git", "--read", "~/hooks").OK()
	// The shield on the hooks keeps .git in place too, so the last two are shown outside.
	w.Sh(strings.Join(scripts[len(scripts)-2:], "\n")).OK()
}

func TestGitGuardKeepsNoWayThroughAnOpenFile(t *testing.T) {
	w := guardedRepository(t)
	settings := w.Read(".git/config")
	app := w.StartContain(`plant() { printf '[core]\npager = evil\n'; }
		for name in next config.lock.lock; do
			exec 3>.git/$name; cat .git/config >&3; mv .git/$name .git/config.lock; mv .git/config.lock .git/config; plant >&3; exec 3>&-
		done
		echo ready; read go; plant >>.git/config.lock; echo written; read go`)
	app.Await("ready")
	w.Write(".git/config.lock", settings) // as the host's git does
	app.Send("go")
	app.Await("written")
	w.Sh("cmp .git/config .git/config.lock; mv .git/config.lock .git/config").OK()
	app.Send("go")
	app.Wait().OK()
	w.Holds(".git/config", settings)
}

func TestGitGuardLeavesOrdinaryWork(t *testing.T) {
	w := guardedRepository(t)
	w.Sh("git init -q --bare ~/server/project.git; git clone -q ~/library ~/second").OK()
	site := w.GitHTTPS("git.test", "~/server")
	w.Contain(`grep -q " $PWD/.git fuse " /proc/mounts; test "$(stat -fc %T .git/objects)" != fuseblk; git hi
		git remote add origin `+site.URL+`/project.git; git push -qu origin main; git fetch -q --prune; git pull -q
		git switch -qc config; `+commit+`; git push -qu origin config; git branch -m config hooks/topic; git remote rename origin up 2>/dev/null
		git switch -q main; echo two >other; git add other; git stash -q; git stash pop -q; git commit -qm other
		git rebase -q main hooks/topic; GIT_SEQUENCE_EDITOR='sed -i 2s/pick/fixup/' git rebase -qi HEAD~2; git rebase -q --apply main~ --onto main~
		git switch -q main; git merge -q --no-ff -X theirs -m merged hooks/topic; git revert --no-edit -m 1 HEAD >/dev/null; git cherry-pick -m 1 HEAD~ HEAD >/dev/null
		git tag -am v1 v1; git notes add -m note; git bisect start HEAD HEAD~3 >/dev/null; git bisect reset >/dev/null 2>&1; git config user.name Other
		git worktree add -q trees/new; git -C trees/new commit -q --allow-empty -m new; git worktree remove trees/new; git -C trees/linked commit -q --allow-empty -m linked
		git sparse-checkout set docs; git worktree add -q trees/sparse; git sparse-checkout disable
		(cd lib; git switch -qc config; `+commit+`; git gc -q); git submodule -q update; git submodule -q sync
		`+localSubmodules+`add ~/second vendor/config; git commit -qm vendor; git submodule -q deinit vendor/config; rm -rf .git/modules/vendor
		`+localSubmodules+`update --init; test -z "$(git -C vendor/config config core.symlinks)"
		git gc -q --prune=now; git clone -q . "$TMPDIR/copy"; git init -q; git push -q`,
		site.Flags("--read", "~/second")...).OK().PrintsOnly("hi").Omits("refused")
	head := w.Sh("git rev-parse HEAD").OK().Text()
	w.Sh("git rev-parse @{upstream}; git -C ~/server/project.git rev-parse main; git status --short; git fsck --no-dangling; git hi; find .git -name '*.lock' -o -name '.sharness*'").
		OK().PrintsOnly(head + "\n" + head + "\nhi")
}

func TestGitGuardFromOtherWorkspaces(t *testing.T) {
	w := guardedRepository(t)
	w.Mkdir("sub")
	w.Sh("git clone -q --bare . ~/bare.git; git -C ~/bare.git worktree add -q inner").OK()
	for _, dir := range []string{"sub", "lib", "trees/linked", "~/bare.git/inner"} {
		w.In(dir).Contain(commit + "; git config core.pager evil").Fails().Says("core.pager")
		w.In(dir).Sh("git log -1 --format=%s; ! git config core.pager").OK().PrintsOnly("inside")
	}
	orchestrate(w, `for n in 1 2 3; do `+bashRun+`-- git commit -q --allow-empty -m $n; done; `+bashRun+`-- git config core.editor evil`).Fails().Says("core.editor")
	w.Contain("git config core.pager evil; git config core.pager", "--review").OK().PrintsOnly("evil")
	w.Sh("git log -1 --format=%s; ! grep evil .git/config").OK().PrintsOnly("3")
}

func TestGitGuardBesideTheHostsGit(t *testing.T) {
	w := guardedRepository(t)
	// Each side counts in one ref by compare and swap, so a stale read loses a count or never ends.
	const count = `n=0; while [ $n -lt 40 ]; do old=$(git rev-parse count)
		if git update-ref refs/heads/count $(git commit-tree -p $old -m $SIDE$n $old^{tree}) $old 2>/dev/null; then n=$((n+1)); fi
		git config branch.$SIDE.description $n 2>/dev/null || :; git status --short; [ $((n % 10)) != 5 ] || git pack-refs --all 2>/dev/null || :; done`
	w.Sh("git branch count").OK()
	app := w.StartContain("SIDE=app; git status --short; echo ready; " + count)
	app.Await("ready")
	w.Sh("SIDE=host; " + count).OK().PrintsOnly("")
	app.Wait().OK().PrintsOnly("ready").Omits("refused")
	w.Sh("git rev-list --count main..count; git fsck --no-dangling").OK().PrintsOnly("80")
}

func TestGitGuardStartsAtFirstUseAndFailsClosed(t *testing.T) {
	w := guardedRepository(t)
	app := w.StartContain("echo started; read go; git status --short; echo used; read go; " + eachFails("git status", "echo evil >.git/hooks/pre-commit", "echo evil >>.git/config"))
	if app.Await("started"); doorProcess(app, "sharness-ai-fs-disk") != 0 {
		t.Error("the door runs before it is used")
	}
	app.Send("go")
	app.Await("used")
	killDoor(t, app, "sharness-ai-fs-disk")
	app.Await("has stopped")
	app.Send("go")
	app.Wait().OK().PrintsOnly("started\nused")
}

func TestGitGuardIsReportedAtItsStrength(t *testing.T) {
	w := repository(t)
	file := w.Write("~/contain.json", w.Contain("true", "--print").OK().Stdout)
	if info, err := os.Stat("/dev/fuse"); err == nil && info.Mode()&0o006 != 0 && !rig.Bare() {
		w.Sharness("doctor").Prints(".git is guarded")
		return
	}
	w.Sharness("doctor").Prints("settings are only watched")
	w.Sharness("policy", "check", file).Prints("git ~/work/.git", "expectation", "is not checked")
	w.Contain("git config core.pager less").OK().Says("changed", ".git/config")
}
