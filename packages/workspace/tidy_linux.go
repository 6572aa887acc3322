package workspace

import (
	"crypto/rand"
	"path"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// tidyGit mends what the sandbox itself did to git: it killed git's background jobs,
// and it hid the person's other worktrees. It reports whether it changed anything.
func (r *Run) tidyGit(now tree.Snapshot) bool {
	layout := autorun.LayoutOf(now)
	if len(layout.GitFolders) == 0 {
		return false
	}
	var locks, changes []tree.Change
	for _, c := range tree.Diff(now, r.before) {
		switch {
		case layout.GitFolderOf(c.Path) == "":
		case c.From.IsFile() && isLock(c.Path, layout) && !c.To.Exists():
			locks = append(locks, c)
		case c.From.IsFile() && path.Base(c.Path) == "locked" && r.keeper.presentTree(now).Text(c.Path) == r.lockReason():
			changes = append(changes, tree.NewChange(c.Path, c.From, tree.Node{}))
		case c.To.IsDir() && !c.From.Exists() && r.isOtherWorktree(r.before, c.Path):
			changes = append(changes, tree.Diff(now, now.With(c.Path, c.To))...)
			now = now.With(c.Path, c.To)
			r.keeper.tell("git's record of your worktree %s was removed during the run, and is back", path.Dir(r.keeper.worktreeFile(r.before, c.Path)))
		}
	}
	restorer := tree.Restorer{Source: r.keeper.objects(), Temporary: r.Temporary + rand.Text(), KeepTimes: true, Opener: r.opener}
	for _, c := range r.staleLocks(locks, now, layout) {
		_ = restorer.Restore([]tree.Change{c}) // its owner may have finished with it
	}
	if err := restorer.Restore(changes); err != nil {
		r.keeper.tell("warning: %v", err)
	}
	return len(locks)+len(changes) > 0
}

// worktreeFile returns the .git file that a folder of a git folder's worktrees names.
func (k Keeper) worktreeFile(s tree.Snapshot, folder string) string {
	named := strings.TrimSpace(k.treeOf(s).Text(folder + "/gitdir"))
	if path.IsAbs(named) {
		return path.Clean(named)
	}
	return path.Join(folder, named)
}

// isOtherWorktree reports whether a folder is git's record of a worktree that lies beyond the roots, and still points to it.
func (r *Run) isOtherWorktree(s tree.Snapshot, folder string) bool {
	if path.Base(path.Dir(folder)) != "worktrees" {
		return false
	}
	file := r.keeper.worktreeFile(s, folder)
	own, _ := r.keeper.treeOf(s).GitFoldersOf(path.Dir(file))
	return !r.Covers(file) && own == folder
}

func (r *Run) lockReason() string { return "kept from pruning while SHarness runs " + r.Name + "\n" }

// lockNewWorktrees keeps git inside from pruning a worktree that the person has added since
// the launch, and that the sandbox therefore does not show.
func (r *Run) lockNewWorktrees(now tree.Snapshot, gitFolders []string) {
	for _, common := range gitFolders {
		for _, n := range now.At(common + "/worktrees").Children {
			folder := common + "/worktrees/" + n.Name
			if r.before.At(folder).Exists() || n.Child("locked").Exists() || !r.isOtherWorktree(now, folder) {
				continue
			}
			lock := tree.Node{Stat: n.Child("gitdir").Stat}
			restorer := tree.Restorer{Source: r.keeper.objects(), Temporary: r.Temporary + rand.Text()}
			if r.keeper.objects().Put(&lock, []byte(r.lockReason())) == nil {
				_ = restorer.Restore([]tree.Change{tree.NewChange(folder+"/locked", tree.Node{}, lock)}) // the next look tries again
			}
		}
	}
}
