//go:build slow

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestSiblingWorktreesSurviveGit(t *testing.T) {
	for name, c := range map[string]struct {
		setup, dir, repository string
		flags                  []string
	}{
		"from the main worktree":      {setup: ":", dir: ".", repository: "."},
		"with git left out":           {setup: ":", dir: ".", repository: ".", flags: []string{"--unguarded-git"}},
		"from a linked worktree":      {setup: "git worktree add -q ~/linked", dir: "~/linked", repository: "."},
		"from one in the main one":    {setup: "git worktree add -q trees/linked", dir: "trees/linked", repository: "."},
		"with a temporary home":       {setup: ":", dir: ".", repository: ".", flags: []string{"--home", "tmp"}},
		"in one of many repositories": {setup: "mkdir -p ~/all/team; mv ~/work ~/all/team; cd ~/all/team/work; git worktree repair", dir: "~/all", repository: "team/work"},
	} {
		t.Run(name, func(t *testing.T) {
			w := repository(t)
			w.Sh("git worktree add -q ~/feature; git worktree add -q " + w.Root + "/far; cd ~/feature; echo " + canary + " >staged; git add staged").OK()
			w.Sh(c.setup).OK()
			inside, git := w.In(c.dir), "git -C "+c.repository
			inside.Contain(git+" worktree list; "+git+" worktree prune; "+git+" -c gc.worktreePruneExpire=now gc -q", c.flags...).OK().
				Prints("[feature]", "[far]").Omits("prunable", "warning")
			sibling := w.Path("~/feature")
			for _, act := range []string{"cat " + sibling + "/staged", "cat " + sibling + "/.git", "touch " + sibling + "/new", git + " worktree remove --force " + sibling} {
				inside.Contain(act, c.flags...).Fails().Omits(canary)
			}
			w.In("~/feature").Sh("git status --porcelain; git -C " + w.Root + "/far status --porcelain").OK().PrintsOnly("A  staged")
		})
	}
}

func TestWorktreesThatAreGoneOrHidden(t *testing.T) {
	w := repository(t)
	w.Sh("for name in deleted unplugged; do git worktree add -q ~/$name; done; git worktree lock ~/unplugged; rm -r ~/deleted; mv ~/unplugged ~/away; git worktree add -q trees/hidden").OK()
	w.Contain("git worktree prune", "--hide", "trees", "--best-effort").OK()
	w.Sh("ls .git/worktrees").OK().PrintsOnly("hidden\nunplugged")
	if !rig.Bare() { // there git sees the host's paths, as it does outside
		w.Sh("git worktree unlock ~/unplugged; echo /media/ada/absent/tree/.git >.git/worktrees/unplugged/gitdir").OK()
		w.Contain("git worktree prune; ls .git/worktrees").OK().PrintsOnly("hidden\nunplugged")
	}
}

func TestAWorktreesPointerEarnsNoFile(t *testing.T) {
	w := repository(t)
	w.Write("~/secret", canary)
	w.Write("~/other/.git", canary)
	w.Sh("git worktree add -q ~/feature").OK()
	for _, named := range []string{w.Path("~/secret"), w.Path("~/other/.git"), "/.sharness/.git", "/proc/self/.git", "/" + strings.Repeat("x", 300) + "/.git"} {
		w.Write(".git/worktrees/feature/gitdir", named+"\n")
		w.Contain("echo started; cat " + named).Fails().PrintsOnly("started").Omits(canary)
	}
}

var keptAt = regexp.MustCompile(` is at ([^,\n]+)`)

func TestWritesOutsideTheWorkspaceAreNamed(t *testing.T) {
	w := world(t)
	w.Write("~/notes/granted", "")
	w.Contain("mkdir -p ~/.cache/tool ~/go/pkg; touch ~/.cache/tool/x ~/go/pkg/x ~/.toolrc $TMPDIR/x", "--read", "~/notes/granted").OK().Omits("warning")
	for _, file := range []string{"~/notes.txt", "~/Documents/x", "~/notes/mine"} {
		for _, text := range []string{"made", "changed"} {
			r := w.Contain("mkdir -p $(dirname "+file+"); echo "+text+" >"+file, "--quiet", "--read", "~/notes/granted").OK().Says(file + " is at ")
			w.Holds(keptAt.FindStringSubmatch(r.Stderr)[1], text+"\n")
			w.Lacks(file)
		}
	}
	w.Contain("cat ~/notes.txt").OK().Omits("warning")
	w.Contain("echo lost >~/notes.txt", "--quiet", "--home", "tmp").OK().Says("now gone: ~/notes.txt")
}

func TestAWorktreeBesideTheWorkspaceIsRefusedOrNamed(t *testing.T) {
	for _, dir := range []string{"~/project", "~/src/team/project", "~/.local/src/project", "~/../project"} {
		t.Run(dir, func(t *testing.T) {
			w := repository(t)
			w.Sh("git clone -q . " + w.Path(dir)).OK()
			w = w.In(dir)
			if r := w.Contain("git worktree add -q ../topic", "--quiet"); rig.Bare() {
				r.Fails()
			} else {
				r.OK().Says("warning: written in", "/topic")
				if !strings.Contains(dir, "..") {
					w.Holds(keptAt.FindStringSubmatch(r.Stderr)[1]+"/file", "one\n")
					w.Contain("git worktree prune; git -C ../topic status --porcelain").OK().Omits("warning")
				}
			}
			w.Lacks("../topic")
		})
	}
}

func TestAWriteBesideAWorkspaceInTmpIsRefusedOrNamed(t *testing.T) {
	w := world(t)
	dir := w.Sh("mktemp -d -p /tmp").OK().Text()
	t.Cleanup(func() { w.Exec("rmdir", dir) })
	w.In(dir).Contain("mktemp").OK().Omits("warning")
	if r := w.In(dir).Contain("echo lost >"+dir+".beside", "--quiet"); rig.Bare() {
		r.Fails()
	} else {
		r.OK().Says("now gone: " + dir + ".beside")
	}
	w.Lacks(dir + ".beside")
}

// twoBranches returns a repository whose branch "other" differs in sub and above it.
func twoBranches(t *testing.T) *rig.World {
	t.Helper()
	w := repository(t)
	w.Sh("git switch -qc other; echo two >file; echo two >sub/file; git commit -qam other; git switch -q main").OK()
	return w
}

func TestASubfolderHasAReadOnlyGitFolder(t *testing.T) {
	for name, c := range map[string]struct{ setup, top string }{
		"of the main worktree": {":", "."},
		"of a linked worktree": {"git worktree add -q --detach ~/linked", "~/linked"},
	} {
		t.Run(name, func(t *testing.T) {
			w := twoBranches(t)
			w.Sh(c.setup).OK()
			w = w.In(c.top)
			sub := w.In("sub")
			for _, act := range []string{"git switch other", "git checkout other -- .", "git reset --hard other", "git merge other", "git commit --allow-empty -m x"} {
				sub.Contain(act).Fails().Says("git is read-only", "--workspace "+w.Dir)
			}
			w.Sh("git status --porcelain; git log --format=%s; cat file sub/file").OK().PrintsOnly("first\none\none")
			sub.Contain("echo more >>file; git status --porcelain; git diff --name-only; git log --format=%s").OK().PrintsOnly("M sub/file\nsub/file\nfirst")
			sub.Contain("git checkout -q file; git switch -q other; pwd", "--workspace", "..").OK().PrintsOnly(sub.Dir).Omits("read-only")
			w.Sh("git status --porcelain; cat file sub/file").OK().PrintsOnly("two\ntwo")
		})
	}
}

func TestASubfolderIsAskedAboutOnce(t *testing.T) {
	const question = "The whole worktree? [y/n]"
	for answer, files := range map[string]string{"y": "two\ntwo", "n": "one\none"} {
		t.Run(answer, func(t *testing.T) {
			w := twoBranches(t)
			sub := w.In("sub")
			sub.Contain("echo signed-in >~/.token").OK()
			term := sub.Terminal()
			term.Enter("sharness-ai contain --print -- true >/dev/null; sharness-ai why file >/dev/null; echo never $((1+1))")
			term.Await("never 2")
			term.Enter("sharness-ai contain -- cat file; echo first $?")
			term.AwaitPrompt(question)
			term.Enter(answer)
			term.Await("first 0")
			term.Enter("sharness-ai contain -- true; echo second $?")
			term.Await("second 0")
			sub.Contain("cat ~/.token; pwd; git switch -q other || :").OK().PrintsOnly("signed-in\n" + sub.Dir)
			w.Sh("git status --porcelain; cat file sub/file").OK().PrintsOnly(files)
			sub.Contain("touch ../file", "--workspace", ".").Fails()
			sub.Contain("true", "--workspace", "..").OK().Says("sign-ins and conversations of " + sub.Dir)
		})
	}
}

func TestAFolderOfKeysIsNoDefaultWorkspace(t *testing.T) {
	w := world(t)
	w = w.WithPath("~/scripts").WithPath("~/work/.venv/bin").With("XDG_CONFIG_HOME="+w.Path("~/settings"), "CODEX_HOME="+w.Path("~/codex"), "KUBECONFIG="+w.Path("kubeconfig"))
	w.Sh("mkdir ~/vault; ln -s vault ~/.gnupg").OK()
	for _, dir := range []string{"~/.ssh", "~/.config", "~/.config/nvim", "~/.local/bin", "~/vault", "~/.aws", "~/.claude/hooks", "~/.cargo", "~/scripts", "~/settings/gh", "~/codex", "~/backup/.ssh", "/etc", "/usr/share"} {
		there := w.In(w.Mkdir(dir))
		refused(t, there.Contain("echo started"), "is not taken as the workspace", "--workspace .")
		if dir[0] == '~' {
			there.Contain("touch new", "--workspace", ".").OK()
		}
	}
	for _, dir := range []string{"~/work", "~/go/src/project", "~/.codex/worktrees/a/project", "~/Documents"} {
		w.In(w.Mkdir(dir)).Contain("touch new").OK()
	}
	w.In("~/.ssh").Contain("echo started", "--profile", "web-fetch", "--sites", "a.test", "--output", w.Workspace).OK()
}
