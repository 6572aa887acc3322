package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// isLock tells git's locks from the files of a worktree that lies in a git folder, such as Cargo.lock.
func isLock(file string, layout autorun.Layout) bool {
	name := path.Base(file)
	return (strings.HasSuffix(name, ".lock") || name == "gc.pid" || name == "packed-refs.new") && inGit(file, layout)
}

// staleLocks keeps those deletions of lock files that are safe. A lock file names no owner,
// and git closes it before it renames it. So it counts as stale only if it outlasts a pause, as
// an editor's own library would not need, and no git that ran here before the pause does too.
func (r *Run) staleLocks(locks []tree.Change, now tree.Snapshot, layout autorun.Layout) []tree.Change {
	if len(locks) == 0 {
		return nil
	}
	places := slices.Concat(r.Roots, layout.Worktrees)
	for folder := range layout.GitFolders {
		if now.At(folder + "/gitdir").IsFile() {
			places = append(places, path.Dir(r.keeper.worktreeFile(now, folder)))
		} else if path.Base(folder) == ".git" {
			places = append(places, path.Dir(folder))
		}
	}
	earlier := gitProcessesIn(places)
	time.Sleep(maxPostpone)
	locks = slices.DeleteFunc(locks, func(c tree.Change) bool { return !c.From.Unchanged(tree.StatOf(c.Path)) })
	if len(locks) > 0 && slices.ContainsFunc(gitProcessesIn(places), func(pid string) bool { return slices.Contains(earlier, pid) }) {
		r.keeper.tell("note: another git is running, so %s stays; remove it if git later says that it is in the way", locks[0].Path)
		return nil
	}
	return locks
}

// gitProcessesIn returns the ids of the processes that are git, and work in one of some folders. One of
// this user's in another user namespace does not show its folder, and counts wherever it is.
func gitProcessesIn(places []string) (pids []string) {
	processes, _ := os.ReadDir("/proc") // without it, none can be seen
	for _, p := range processes {
		name, _ := os.ReadFile("/proc/" + p.Name() + "/comm") // most entries are no process
		if string(name) != "git\n" && !strings.HasPrefix(string(name), "git-") {
			continue
		}
		dir, err := os.Readlink("/proc/" + p.Name() + "/cwd")
		isHidden := errors.Is(err, fs.ErrPermission) && int(tree.StatOf("/proc/"+p.Name()).UID) == os.Geteuid()
		if isHidden || tree.Within(dir, places) {
			pids = append(pids, p.Name())
		}
	}
	return pids
}
