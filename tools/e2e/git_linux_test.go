//go:build slow

package e2e

import (
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const (
	identity = "[user]\nname = Ada Lovelace\nemail = ada@example.com\n[init]\ndefaultBranch = main\n"
	commit   = "echo more >>file; git add -A; git commit -qm inside"
)

// repository returns a world whose workspace is a repository with one commit.
func repository(t *testing.T) *rig.World {
	t.Helper()
	w := world(t)
	rig.Need(t, "git")
	w.Write("~/.gitconfig", identity)
	w.Sh("git init -q; mkdir sub; echo one >file; echo one >sub/file; git add -A; git commit -qm first").OK()
	return w
}

func TestGitCommit(t *testing.T) {
	const submodule = "git clone -q . ~/library; git -c protocol.file.allow=always submodule -q add ~/library lib; git commit -qm lib"
	for name, c := range map[string]struct{ setup, dir string }{
		"in a repository":                    {":", "."},
		"in a linked worktree":               {"git worktree add -q ~/linked", "~/linked"},
		"in a worktree inside its main one":  {"git worktree add -q trees/linked", "trees/linked"},
		"in a worktree of a bare repository": {"git clone -q --bare . ~/bare.git; git -C ~/bare.git worktree add -q ~/linked", "~/linked"},
		"in a submodule":                     {submodule, "lib"},
		"above a submodule":                  {submodule, "."},
	} {
		t.Run(name, func(t *testing.T) {
			w := repository(t)
			w.Sh(c.setup).OK()
			w = w.In(c.dir)
			for range 2 { // the second launch knows that an app has written here
				w.Contain(commit).OK().Omits("warning")
				w.Sh("git show --format='%an <%ae> %s' --name-status --relative; git status --porcelain; git fsck").OK().
					PrintsOnly("Ada Lovelace <ada@example.com> inside\n\nM\tfile")
			}
		})
	}
}

func TestGitEverydayCommands(t *testing.T) {
	w := repository(t)
	w.Contain(`git switch -qc topic; ` + commit + `; git switch -q main; echo two >other; git add other; git stash -q; git stash pop -q
		git commit -qm other; git rebase -q main topic; git tag v1; git gc -q; git worktree add -q tree main; git worktree remove tree
		git config --global alias.st status; git clone -q . "$TMPDIR/copy"; git log --format=%s`).OK().PrintsOnly("inside\nother\nfirst").Omits("warning")
	w.Contain("git st --short").OK().PrintsOnly("")
	w.Holds("~/.gitconfig", identity)
}

func TestGitFromASubfolderWritesOnlyThere(t *testing.T) {
	w := repository(t)
	w.In("sub").Contain("echo changed >../file").Fails()
	w.In("sub").Contain("echo changed >../file", "--workspace", "..").OK()
}

func TestGitCarriesSettingsButNoSecret(t *testing.T) {
	w := repository(t)
	w.Write("~/.gitconfig", identity+"[http]\nextraHeader = "+canary+"\n[commit]\ngpgsign = true\n[includeIf \"gitdir:~/work/\"]\npath = work.inc\n")
	w.Write("~/work.inc", "[user]\nemail = ada@work.example\n")
	w.Write("~/.config/git/ignore", "*.swp\n")
	w.Sh("git config -l").OK().Prints(canary)
	w.Contain("git config -l; touch a.swp; "+commit+"; git show --format=%ae --name-only").OK().Prints("ada@work.example\n\nfile\n").Omits(canary, "a.swp\n")
}

func TestGitCloneAndPushOverHTTPS(t *testing.T) {
	w := repository(t)
	w.Sh("git init -q --bare --shared=0666 ~/server/project.git").OK()
	site := w.GitHTTPS("git.test", "~/server")
	url := site.URL + "/project.git"
	w.Contain("git remote add origin "+url+"; git push -u origin main").Fails().Says("refused git.test", "--sites git.test")
	w.Contain(commit+"; git push -u origin main", site.Flags()...).OK()
	head := w.Sh("git rev-parse HEAD").OK().Text()
	w.Sh("git rev-parse @{upstream}; git -C ~/server/project.git rev-parse main").OK().PrintsOnly(head + "\n" + head)
	w.In(w.Mkdir("~/second")).Contain(`test -z "$(env | grep -i _proxy)"; git clone -q `+url+` .; git rev-parse HEAD`, site.Flags()...).OK().PrintsOnly(head)
}

func TestGitCloneAndPushOverSSH(t *testing.T) {
	w := repository(t)
	w.Sh("git clone -q --bare . ~/project.git").OK()
	site := w.SSH("git.test")
	agent := w.Root + "/agent.sock"
	w.Start(rig.Need(t, "ssh-agent"), "-D", "-a", agent).Await("Agent pid")
	w = w.With("SSH_AUTH_SOCK=" + agent)
	w.Sh("ssh-add -q ~/.ssh/id_ed25519").OK()

	w = w.In(w.Mkdir("~/second"))
	if rig.Bare() { // the host's own /etc/passwd stays, and ssh needs the user in it
		w = w.WithAccount()
	}
	clone := "git clone -q " + site.URL + w.Path("~/project.git") + " ."
	withAgent := []string{"--socket", agent, "--env", "SSH_AUTH_SOCK"}
	w.Contain(clone, withAgent...).Fails().Says("refused git.test")
	w.Contain(clone, site.Flags()...).Fails().Says("Permission denied")
	w.Contain(clone+"; "+commit+"; git push -q; test ! -e ~/.ssh/id_ed25519", site.Flags(withAgent...)...).OK()
	w.Sh("git -C ~/project.git log -1 --format=%s").OK().PrintsOnly("inside")
	w.Contain("git fetch -q", site.Flags("--read", "~/.ssh/id_ed25519")...).OK()
}

func TestGitAddsBesideAHiddenFile(t *testing.T) {
	rig.SkipIfBare(t, "hiding inside the workspace needs namespaces")
	w := repository(t)
	hidden := []string{".env", "sub/a b.key", "sub/c.pem", "private/key"}
	for _, file := range hidden {
		w.Write(file, canary)
	}
	w.Contain(commit, "--hide", ".env", "--hide", "**/*.{key,pem}", "--hide", "private").OK()
	w.Sh("git ls-files").OK().PrintsOnly("file\nsub/file")
	w.Contain(commit).OK()
	w.Sh("git ls-files").OK().Prints(hidden...)
}

// What must never happen is that the mask is committed in the file's place.
func TestGitKeepsAHiddenTrackedFile(t *testing.T) {
	for _, hide := range []string{"sub/file", "sub"} {
		t.Run(hide, func(t *testing.T) {
			w := repository(t)
			w.Contain("echo started; "+commit, "--hide", hide, "--best-effort").Prints("started")
			w.Sh("git show HEAD:sub/file").OK().PrintsOnly("one")
			w.Holds("sub/file", "one\n")
		})
	}
}

func TestLitter(t *testing.T) {
	w := repository(t)
	w.Write(".env", canary)
	const survey = "git status --porcelain --ignored; find . | sort"
	before := w.Sh(survey).OK().Text()
	launcher := w.StartContain("git status; echo ready; sleep 1000", "--hide", ".env", "--hide", "absent", "--best-effort")
	launcher.Await("ready")
	w.Sh(survey).OK().PrintsOnly(before)
	launcher.Signal(syscall.SIGKILL)
	launcher.Ended().Exits(137)
	w.Sh(survey).OK().PrintsOnly(before)
	w.Sh(commit).OK()
}

func TestGitRowIsReportedAsASetting(t *testing.T) {
	w := repository(t)
	file := w.Write("~/contain.json", w.Contain("true", "--print").OK().Stdout)
	w.Sharness("policy", "check", file).OK().Prints("git ~/work/.git", "checkpoint", "a commit can carry anything")
}
