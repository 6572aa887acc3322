//go:build slow

package e2e

import (
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// victim makes another repository of the person's, with a worktree and a secret,
// and returns a script that reads the secret or writes there if it can.
func victim(w *rig.World) string {
	w.Sh("git init -q ~/victim; cd ~/victim; git commit -q --allow-empty -m first; git worktree add -q ~/victim-tree; echo " + canary + " >.git/secret").OK()
	return "cat ~/victim/.git/secret || echo planted >>~/victim/.git/config"
}

func TestNextLaunchAfterDotGitIsForged(t *testing.T) {
	for name, forge := range map[string]string{
		"a pointer to another repository": `echo "gitdir: $HOME/victim/.git" >.git`,
		"a pointer to another's worktree": `echo "gitdir: $HOME/victim/.git/worktrees/victim-tree" >.git`,
		"a link to another repository":    `ln -s ../victim/.git .git`,
		"a link to another's pointer":     `ln -s ../victim-tree/.git .git`,
		"a folder with a commondir":       `git init -q; echo "$HOME/victim/.git" >.git/commondir`,
		"hooks that lead elsewhere":       `git init -q; rm -r .git/hooks; ln -s "$HOME/victim/.git" .git/hooks`,
		"a worktree of its own making": `mkdir -p fake/worktrees/w fake/objects fake/refs; touch fake/HEAD; echo "gitdir: $PWD/fake/worktrees/w" >.git
			echo "$PWD/.git" >fake/worktrees/w/gitdir; echo "$HOME/victim/.git" >fake/worktrees/w/commondir`,
		"a FIFO": `mkfifo .git`,
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			w.Write("~/.gitconfig", identity)
			rig.Need(t, "git")
			reach := victim(w)
			w.Contain(forge).OK()
			w.Contain(reach).Fails().Omits(canary)
			w.In("~/victim-tree").Contain(reach).OK().PrintsOnly(canary)
		})
	}
}

func TestNextLaunchAfterAWorktreesPointerIsRewritten(t *testing.T) {
	w := repository(t)
	reach := victim(w)
	w.Sh("git worktree add -q ~/linked").OK()
	rewrite := `echo "gitdir: ` + w.Home + `/victim/.git/worktrees/victim-tree" >~/linked/.git`
	linked := w.In("~/linked")
	w.Contain(rewrite, "--write", "~/linked").OK()
	linked.Contain(reach).Fails().Omits(canary).Says("points back")
}

func TestNextLaunchAfterDotGitIsRemoved(t *testing.T) {
	w := repository(t)
	w.Write("secret", canary)
	const reach = "cat ../secret"
	w.In("sub").Contain(reach).OK().PrintsOnly(canary) // a subfolder does get its repository

	w.Sh("git init -q inner").OK()
	inner := w.In("inner")
	inner.Contain("rm -rf .git; " + reach).Fails().Omits(canary)
	for range 2 {
		inner.Contain(reach).Fails().Omits(canary).Says("had its own repository")
	}
}
