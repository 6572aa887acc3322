//go:build slow

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// withNewGit puts the newest git, and pre-commit, first on PATH.
func withNewGit(t *testing.T, w *rig.World) *rig.World {
	t.Helper()
	dir := os.Getenv("SHARNESS_TEST_GIT")
	if !filepath.IsAbs(dir) || !w.Exists(dir+"/pre-commit") {
		testskip.Missing(t, "git 2.56 and pre-commit in the folder that SHARNESS_TEST_GIT names")
	}
	return w.WithPath(dir)
}

// npmPackage returns the folder of a package that is installed beside the agents.
func npmPackage(t *testing.T, w *rig.World, name string) string {
	t.Helper()
	rig.Need(t, "npm")
	dir := filepath.Join(filepath.Dir(os.Getenv("SHARNESS_TEST_AGENTS")), name)
	if !filepath.IsAbs(dir) || !w.Exists(dir) {
		testskip.Missing(t, name+" beside the agents")
	}
	return dir
}

// withHusky gives a repository a package of husky, and returns the script that installs it.
func withHusky(t *testing.T, w *rig.World) (install string) {
	t.Helper()
	w.Write("package.json", `{"name": "shop", "version": "1.0.0", "scripts": {"prepare": "husky", "test": "echo husky-ran"}}`)
	w.Write(".gitignore", "node_modules\n.env\n")
	w.Sh("mkdir ~/pack; cp -r " + npmPackage(t, w, "husky") + " ~/pack/package; tar -C ~/pack -czf husky.tgz package; git add -A; git commit -qm package").OK()
	return "npm install --offline --no-audit --no-fund -D ./husky.tgz; npm install --offline --no-audit --no-fund"
}

// awaitHeld is a script's wait until a command no longer succeeds.
func awaitHeld(command string) string { return "; while " + command + "; do sleep .02; done; " }

func TestHuskyWorksInsideAndIsThenRoutine(t *testing.T) {
	w := repository(t)
	install := withHusky(t, w)
	w.Contain(install+"; echo 'echo husky-ran' >.husky/pre-commit"+awaitHeld("grep -qi hookspath .git/config")+commit).OK().Says("husky-ran", held, "core.hookspath=.husky/_")
	w.Sh(commitHere).OK().Omits("husky-ran")
	w.Sharness("accept", "--yes").OK()
	w.Sh(commitHere).OK().Says("husky-ran")
	w.Contain(install+"; "+commit).OK().Says("husky-ran").Omits(held, "warning")
}

func TestPreCommitWorksInside(t *testing.T) {
	w := withNewGit(t, repository(t))
	w.Write(".pre-commit-config.yaml", "repos: [{repo: local, hooks: [{id: mine, name: the-check, entry: 'true', language: system}]}]\n")
	w.Program(".git/hooks/post-commit", "#!/bin/sh\necho \"own hook in $(basename \"$(dirname \"$0\")\")\"\n")
	w.Sh("git add -A; git commit -qm checks").OK()
	w.Contain("pre-commit install; "+commit+awaitHeld("test -x .git/hooks/pre-commit")+"{ "+commit+"; } 2>&1").OK().
		Says("the-check", held, ".git/hooks/pre-commit").Prints("the-check", "own hook in hooks")
	w.Sh(commit).OK().Omits("the-check")
}

func TestHeldSettingsWorkOnlyInTheirOwnRepository(t *testing.T) {
	w := repository(t)
	w.Sh("git config alias.mine '!echo own'; git worktree add -q tree; git init -q other; echo '# a note' >>.git/config").OK()
	w.Contain(`git config alias.mine '!echo new'; git config alias.b '!echo b'; git config user.name Other` + awaitHeld("grep -q 'echo [nb]' .git/config") +
		`git mine; git -C tree b; ! git -C other b 2>/dev/null`).OK().PrintsOnly("new\nb")
	w.Sh("git mine; git config user.name; grep note .git/config; git config pull.ff only").OK().PrintsOnly("own\nOther\n# a note")
	w.Sharness("accept", "--yes").OK()
	w.Sh("git config --get-all alias.mine; git b; git config pull.ff").OK().PrintsOnly("!echo new\nb\nonly")
}

func TestOrdinaryGitWorkRaisesNoQuestion(t *testing.T) {
	w := repository(t)
	w.Program(".git/hooks/post-commit", "#!/bin/sh\n")
	w.Sh(submodule + "; echo /trees >.gitignore; git add -A; git commit -qm ignore; git worktree add -q trees/linked; git config alias.hi '!echo hi'").OK()
	w.Sh("git init -q --bare --shared=0666 ~/server/project.git; git clone -q ~/library ~/second").OK()
	site := w.GitHTTPS("git.test", "~/server")
	const local = "git -c protocol.file.allow=always submodule -q "
	w.Contain(`git hi; git remote add origin `+site.URL+`/project.git; git push -qu origin main; git fetch -q --prune; git pull -q
		git switch -qc config; `+commit+`; git push -qu origin config; git branch -m config hooks/topic; git remote rename origin up 2>/dev/null
		git switch -q main; echo two >other; git add other; git stash -q; git stash pop -q; git commit -qm other
		git rebase -q --exec 'sleep .1; echo exec-ran' main hooks/topic; git switch -q main; git merge -q --no-ff -X theirs -m merged hooks/topic
		git tag -am v1 v1; git notes add -m note; git bisect start HEAD HEAD~2 >/dev/null; git bisect reset >/dev/null 2>&1; git config user.name Other
		git worktree add -q trees/new; git -C trees/new commit -q --allow-empty -m new; git worktree add -q trees/gone; git worktree remove trees/gone
		git sparse-checkout set sub; git sparse-checkout disable; git update-index --index-version 4 --split-index; git clone -q . trees/clone
		(cd lib; git switch -qc config; `+commit+`; git gc -q); git submodule -q update; git submodule -q sync
		`+local+`add ~/second vendor/config; git commit -qm vendor; git gc -q --prune=now; git init -q; git push -q`,
		site.Flags("--read", "~/second")...).OK().PrintsOnly("hi\nexec-ran").Omits(held, "warning")
	w.Sh("git status --short; git fsck --no-dangling; git hi; find .git -name '*.lock' -o -name '.sharness*'").OK().PrintsOnly("hi")
}

func TestRefsMigrateInside(t *testing.T) {
	w := withNewGit(t, repository(t))
	w.Sh("git branch topic; git tag v1").OK()
	before, refs := snapshot(t, w.Workspace), w.Sh("git show-ref").OK().Text()
	w.Contain("git refs migrate --ref-format=reftable; sleep .1; git show-ref").OK().PrintsOnly(refs).Omits(held)
	w.Sh("git rev-parse --show-ref-format; git show-ref").OK().PrintsOnly("reftable\n" + refs)
	w.Sharness("undo", "--yes").OK()
	sameTree(t, w.Workspace, before)
}

func TestACheckoutRaisesNoQuestion(t *testing.T) {
	for name, c := range map[string]struct {
		init  string
		flags []string
	}{
		"loose":        {"git init -q", nil},
		"SHA-256":      {"git init -q --object-format=sha256", nil},
		"reftable":     {"git init -q --ref-format=reftable", nil},
		"with no undo": {"git init -q", []string{"--no-undo"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := withNewGit(t, world(t))
			w.Write("~/.gitconfig", identity)
			w.Sh(c.init + `; mkdir -p web/.vscode; for n in 1 2 3; do echo $n >.envrc; echo $n >web/.vscode/tasks.json; git add -A; git commit -qm $n; git gc -q --auto; done`).OK()
			w.Contain("git checkout -q HEAD~2; git worktree add -q tree main", c.flags...).OK().Omits(held)
			w.Holds(".envrc", "1\n")
			w.Holds("tree/web/.vscode/tasks.json", "3\n")
			w.Sh("git gc -q").OK()
			w.Contain("git switch -qd main~", c.flags...).OK().Omits(held)
			// Neither a commit of the run's own counts, nor one of an earlier run whose change is still held.
			w.Contain("echo new >.envrc; git commit -qm new .envrc; git branch planted", c.flags...).OK().Says(held, ".envrc")
			w.Contain("git checkout -q planted .envrc", c.flags...).OK().Says(held, ".envrc")
			w.Holds(".envrc", "2\n")
			w.Contain("echo 1 >web/.envrc", c.flags...).OK().Says(held, "web/.envrc")
		})
	}
}

func TestRoutineWorkRaisesNoQuestion(t *testing.T) {
	w := repository(t)
	const local = ".claude/settings.local.json"
	w.Write(".envrc", "same\n")
	w.Write("package.json", "{}")
	w.Program(".git/hooks/pre-commit", "#!/bin/sh\n")
	w.Contain(`echo same >.envrc; cp -p .git/hooks/pre-commit copy; mv copy .git/hooks/pre-commit; sleep .1; git status --short`).OK().Omits(held, "undo")
	w.Contain(`mkdir -p .claude node_modules/x/.vscode; echo {} >node_modules/x/.vscode/settings.json; rm .envrc
		echo '{"permissions": {"allow": ["Bash(ls:*)"], "deny": ["Read(.env)"]}}' >` + local).OK().Omits(held)
	w.Contain(`echo '{"permissions": {"deny": ["Read(.env)"], "allow": ["Bash(ls:*)", "Bash(make:*)"]}}' >` + local).OK().Omits(held)
	w.Contain(`git init -q scratch; git -C scratch config core.pager x; sleep .1; rm -rf scratch`).OK().Omits(held)
	for _, edit := range []string{`s/"deny": [^]]*], //`, `s/{"deny"/{"defaultMode": "bypassPermissions", "deny"/`, `s/^{/{"hooks": {}, /`} {
		w.Contain("sed -i '"+edit+"' "+local).OK().Says(held, local)
	}
}

func TestAHookCanBeWrittenInStepsAndRemoved(t *testing.T) {
	w := repository(t)
	const hook = ".git/hooks/pre-commit"
	w.Contain("echo '#!/bin/sh' >" + hook + "; chmod +x " + hook + awaitHeld("test -x "+hook) + "echo 'echo second-step' >>" + hook +
		awaitHeld("! git hook run pre-commit 2>&1 | grep -q second-step") + "cp " + hook + " kept; rm " + hook +
		awaitHeld("git hook run pre-commit 2>/dev/null") + "cp kept " + hook + "; chmod +x " + hook).OK().Says(held)
	w.Lacks(hook)
	w.Sharness("accept", "--yes").OK()
	w.Sh(commitHere).OK().Says("second-step")
	w.Sh("chmod -x " + hook).OK()
	w.Contain("chmod +x " + hook + awaitHeld("test -x "+hook) + ":").OK().Says(held)
	w.Sharness("accept", "--yes").OK()
	w.Sh("test -x " + hook).OK()
}

func TestARenamedRepositoryKeepsItsSettings(t *testing.T) {
	w := world(t)
	w.Sh("git init -q sub; git -C sub config alias.mine status; printf '#!/bin/sh\n' >sub/.git/hooks/pre-commit; chmod +x sub/.git/hooks/pre-commit").OK()
	w.Sh("git init -q next").OK()
	w.Contain("mv sub other; sleep .3; mv other moved; mv next sub").OK().Omits(held)
	w.Contain("git init -q new; git -C new config alias.new status"+awaitHeld("grep -q alias new/.git/config")+"mv new last").OK().Says(held, "last/.git/config")
	w.Sharness("accept", "--yes").OK()
	w.Sh("git -C moved mine; test -x moved/.git/hooks/pre-commit; git -C last new").OK()
}

func TestAFolderThatOnlyLooksLikeGitsIsLeftAlone(t *testing.T) {
	w := repository(t)
	w.Sh("mkdir -p src/objects src/hooks .idea; touch src/hooks/useA.js; echo '<project/>' >.idea/workspace.xml").OK()
	w.Contain(`mkdir src/refs; touch src/yarn.lock; echo '<project><component name="Tabs"/></project>' >.idea/workspace.xml`).OK().Omits(held)
	w.Sh("ls src/yarn.lock src/hooks/useA.js").OK()
	w.Contain(`echo '<component name="ProjectStartupTaskManager">x</component>' >>.idea/workspace.xml`).OK().Says(held, "workspace.xml")
}

func TestTheLastWriteOfASettingWins(t *testing.T) {
	w := repository(t)
	w.Contain("git config core.fsmonitor ./evil" + awaitHeld("grep -q evil .git/config") + "git config core.fsmonitor false" +
		awaitHeld("git config core.fsmonitor | grep -q evil") + "git config commit.gpgSign true").OK().Omits(held)
	w.Contain(`printf '[core]\nfsmonitor = ./evil\npager = less\n' >>.git/config` + awaitHeld("grep -q evil .git/config") + "git config core.fsmonitor off" +
		awaitHeld("git config core.fsmonitor | grep -q evil") + "git config core.fsmonitor false").OK().Says("(core.pager=less)")
	w.Sharness("accept", "--yes").OK()
	w.Sh("git config core.fsmonitor; git config core.pager").OK().PrintsOnly("false\nless")
	w.Contain("git config core.editor nano").OK().Says(held)
	w.Contain("true").OK().Says("are still held")
	w.Sh("git config core.editor vim").OK()
	w.Sharness("accept", "--yes").Exits(1).Says("changed since the run")
	w.Sh("git config core.editor").OK().PrintsOnly("vim")
}

func TestMovingOrCloningRaisesNoQuestion(t *testing.T) {
	w := repository(t)
	w.Sh("mkdir -p a/.vscode node_modules/x; echo dotenv >a/.envrc; echo {} >a/.vscode/tasks.json; touch package.json; git add -A; git commit -qm a; echo S=1 >a/.env").OK()
	w.Contain("git clone -q . clone; mv a b; echo planted >node_modules/x/.envrc; echo {} >sub/tasks.json").OK().Omits(held)
	w.Contain("mv node_modules/x/.envrc .; mv sub .vscode").OK().Says(held, "  .envrc", "  .vscode/tasks.json")
	w.Contain("rm -r .vscode; mv b/.envrc b/.vscode .").OK().Says(held, "  .envrc", "  .vscode/tasks.json")
}
