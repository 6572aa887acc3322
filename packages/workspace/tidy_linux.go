package workspace

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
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
			r.keeper.tell("git's record of your worktree %s was removed during the run, and is back", path.Dir(r.worktreeFile(r.before, c.Path)))
		}
	}
	if len(locks) > 0 && r.gitIsRunning(now, layout) {
		r.keeper.tell("note: another git is running here, so %s stays; remove it if git says that it is in the way", locks[0].Path)
		locks = nil
	}
	restorer := tree.Restorer{Source: r.keeper.objects(), Temporary: r.Temporary, KeepTimes: true, Opener: r.opener}
	for _, c := range locks {
		_ = restorer.Restore([]tree.Change{c}) // its owner may have finished with it
	}
	if err := restorer.Restore(changes); err != nil {
		r.keeper.tell("warning: %v", err)
	}
	return len(locks)+len(changes) > 0
}

// isLock tells git's locks from the files of a worktree that lies in a git folder, such as Cargo.lock.
func isLock(file string, layout autorun.Layout) bool {
	name := path.Base(file)
	return (strings.HasSuffix(name, ".lock") || name == "gc.pid" || name == "packed-refs.new") && inGit(file, layout)
}

// worktreeFile returns the .git file that a folder of a git folder's worktrees names.
func (r *Run) worktreeFile(s tree.Snapshot, folder string) string {
	named := strings.TrimSpace(r.keeper.treeOf(s).Text(folder + "/gitdir"))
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
	file := r.worktreeFile(s, folder)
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
			restorer := tree.Restorer{Source: r.keeper.objects(), Temporary: r.Temporary}
			if r.keeper.objects().Put(&lock, []byte(r.lockReason())) == nil {
				_ = restorer.Restore([]tree.Change{tree.NewChange(folder+"/locked", tree.Node{}, lock)}) // the next look tries again
			}
		}
	}
}

// gitIsRunning reports whether any process that is git works in the roots, or in one of
// their repositories' worktrees. A lock could be its own, since git closes the file early.
func (r *Run) gitIsRunning(now tree.Snapshot, layout autorun.Layout) bool {
	places := slices.Concat(r.Roots, layout.Worktrees)
	for folder := range layout.GitFolders {
		if now.At(folder + "/gitdir").IsFile() {
			places = append(places, path.Dir(r.worktreeFile(now, folder)))
		} else if path.Base(folder) == ".git" {
			places = append(places, path.Dir(folder))
		}
	}
	processes, _ := os.ReadDir("/proc") // without it, none can be seen
	return slices.ContainsFunc(processes, func(p os.DirEntry) bool {
		name, _ := os.ReadFile("/proc/" + p.Name() + "/comm") // most entries are no process
		if string(name) != "git\n" && !strings.HasPrefix(string(name), "git-") {
			return false
		}
		dir, err := os.Readlink("/proc/" + p.Name() + "/cwd")
		return err == nil && slices.ContainsFunc(places, func(place string) bool { return policy.Within(dir, place) })
	})
}
