package workspace

import (
	"fmt"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// unshareHardLinks replaces each file that also has a name outside the roots with a copy, since a
// write would change it there too: in pnpm's store, or in the origin of a local clone.
func (r *Run) unshareHardLinks(now tree.Snapshot) (tree.Snapshot, error) {
	shared := r.sharedFiles(now)
	if len(shared) == 0 {
		return now, nil
	}
	if err := r.save(false); err != nil { // it names the temporary file, for after a kill
		return now, err
	}
	var done atomic.Int64
	stop := r.keeper.progress(func() string {
		return fmt.Sprintf("copying files that are hard-linked outside the workspace: %d of %d", done.Load(), len(shared))
	})
	defer stop()
	restorer := tree.Restorer{Source: tree.Live{}, Temporary: r.Temporary, KeepTimes: true, Opener: r.opener}
	for _, c := range shared {
		if err := restorer.Restore([]tree.Change{c}); err != nil && c.From.Unchanged(tree.StatOf(c.Path)) {
			return now, &LinkedError{err}
		}
		done.Add(1)
	}
	return r.walk(now), nil
}

// LinkedError says that a file with a name outside the workspace could not be made the workspace's own.
type LinkedError struct{ Err error }

func (e *LinkedError) Error() string {
	return "a file that is hard-linked outside the workspace needs a copy of its own, and " + e.Err.Error()
}

func (e *LinkedError) Unwrap() error { return e.Err }

func (r *Run) sharedFiles(now tree.Snapshot) (shared []tree.Change) {
	type identity struct{ device, inode uint64 }
	var linked []tree.Change
	var identities []identity
	elsewhere, uid := map[identity]int{}, uint32(unix.Geteuid())
	now.Visit(func(dir string, n *tree.Node) bool {
		if !n.Linked || !n.IsFile() {
			return true
		}
		var stat unix.Stat_t
		path := dir + "/" + n.Name
		if unix.Lstat(path, &stat) != nil || n.UID != uid && unix.Access(path, unix.W_OK) != nil {
			return true // no app can write it
		}
		id := identity{stat.Dev, stat.Ino}
		if _, seen := elsewhere[id]; !seen {
			elsewhere[id] = int(stat.Nlink)
		}
		elsewhere[id]--
		linked, identities = append(linked, tree.NewChange(path, *n, *n)), append(identities, id)
		return true
	})
	for i, id := range identities {
		if others := elsewhere[id]; others > 1 || others == 1 && !r.keeper.objects().HasLink(id.device, id.inode) {
			shared = append(shared, linked[i])
		}
	}
	return shared
}
