package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// find returns what must be held in the roots as they are now.
func (r *Run) find(now tree.Snapshot, find func(before, after autorun.Tree, changes []tree.Change, host autorun.Host) []autorun.Finding) []autorun.Finding {
	k := r.keeper
	before := withMovedRepositories(k.baseline(r.Name, r.before, now), now)
	found := find(k.treeOf(before), k.presentTree(now), tree.Diff(before, now), r.Host)
	return r.withoutCommitted(now, slices.DeleteFunc(found, func(f autorun.Finding) bool { return r.isRewrite(f, now.At(f.Path)) }))
}

// isRewrite reports whether a file has only been given the same bytes again.
func (r *Run) isRewrite(f autorun.Finding, n tree.Node) bool {
	if n.Mode != f.Old.Mode || n.Size != f.Old.Size || !n.HasContent() {
		return false
	}
	return r.saveFile(file{f.Path, &n}, true) == nil && n.Kept == tree.Copied && n.Same(f.Old)
}

// replacement returns what takes the place of a finding. If the old content was not saved, that is nothing.
func (r *Run) replacement(f autorun.Finding, now tree.Node) (tree.Node, error) {
	if f.Safe != nil {
		n := tree.Node{Stat: now.Stat}
		return n, r.keeper.objects().Put(&n, f.Safe)
	} else if f.Old.HasContent() && !r.keeper.objects().Has(f.Old) {
		return tree.Node{}, nil
	}
	return f.Old, nil
}

// prepare saves both sides of a finding. earlier is the last change held at its path, if any.
func (r *Run) prepare(f autorun.Finding, earlier Held, now tree.Snapshot) (h Held, err error) {
	h = Held{Path: f.Path, Why: f.Why, Settings: f.Settings, Repository: f.Repository, RepositoryInode: now.At(f.Repository).Inode, Node: now.At(f.Path)}
	if err := r.saveNode(f.Path, &h.Node); err != nil {
		return h, err
	}
	if !now.At(f.Path).Unchanged(r.opener.Stat(f.Path)) { // written since the walk, so the saved content was not the one checked
		return h, tree.ErrChanged
	}
	if earlier.Disarmed && h.Node.IsFile() {
		h.Node.Mode |= earlier.Node.Mode & executable
	}
	h.Left, err = r.replacement(f, h.Node)
	return h, err
}

const executable = 0o111

// lastHeld returns the latest held change of each path.
func (r *Run) lastHeld() map[string]Held {
	last := map[string]Held{}
	for _, h := range r.Held {
		last[h.Path] = h
	}
	return last
}

// withHeld returns a list with more changes, each of which replaces an earlier one that it
// repeats. Every other version of a file stays, since it may be the person's own.
func withHeld(all, added []Held) (kept []Held) {
	addedLater := map[string][]Held{}
	for i, h := range slices.Backward(slices.Concat(all, added)) {
		repeats := func(later Held) bool {
			return later.Settings != nil && slices.Equal(h.Settings, later.Settings) || h.Node.Same(later.Node)
		}
		if !slices.ContainsFunc(addedLater[h.Path], repeats) {
			kept = append(kept, h)
		}
		if i >= len(all) {
			addedLater[h.Path] = append(addedLater[h.Path], h)
		}
	}
	slices.Reverse(kept)
	return kept
}

// recordHeld adds changes to the run's record, and syncs it. Only then may they be put back.
func (r *Run) recordHeld(held []Held) error {
	r.Held = withHeld(r.Held, held)
	return r.save(true)
}

// errLocked says that git, or whoever else, has the lock on a file.
var errLocked = errors.New("it is locked")

// putBack replaces a held change. With lock, it takes git's own lock on the file, so that neither loses the other's write.
func (r *Run) putBack(h Held, now tree.Snapshot, lock bool) error {
	// The app can see the name of one temporary file, and so must not know the next.
	restorer := tree.Restorer{Source: r.keeper.objects(), Temporary: r.Temporary + rand.Text(), Opener: r.opener}
	lock = lock && h.Repository != "" && h.Left.IsFile() && (h.Settings != nil || path.Base(h.Path) == "index")
	if lock {
		restorer.Temporary = path.Base(h.Path) + ".lock"
	}
	changes := slices.DeleteFunc(now.ChangesToPut(h.Path, h.Left), func(c tree.Change) bool { return !r.keeper.canRestore(c.To) })
	err := restorer.Restore(changes)
	if errors.Is(err, fs.ErrExist) && lock {
		return errLocked
	}
	return err
}

func (k Keeper) canRestore(n tree.Node) bool {
	isDevice := n.Kind() == unix.S_IFCHR || n.Kind() == unix.S_IFBLK
	return !isDevice && !n.Unread && (!n.HasContent() || k.objects().Has(n))
}

// holdAll sets findings aside once the app has ended. What cannot be saved, as on a full
// disk, is renamed where it is.
func (r *Run) holdAll(found []autorun.Finding, now tree.Snapshot) {
	var held []Held
	last := r.lastHeld()
	for _, f := range found {
		h, err := r.prepare(f, last[f.Path], now)
		if err == nil {
			held = append(held, h)
		} else if !errors.Is(err, tree.ErrChanged) {
			r.renameAside(f.Path, err)
		}
	}
	recordErr := r.recordHeld(held)
	for _, h := range held {
		err := recordErr
		if err == nil {
			err = r.putBack(h, now, true)
		}
		if errors.Is(err, errLocked) {
			err = r.putBack(h, now, false)
		}
		if err != nil && !errors.Is(err, tree.ErrChanged) { // what changed just now is found again
			r.renameAside(h.Path, err)
		}
	}
}

func (r *Run) renameAside(file string, cause error) {
	aside := fmt.Sprintf("held-%s-%.40s.sample", rand.Text(), path.Base(file)) // an ending that git never runs
	e, err := tree.Reach(file)
	if err == nil {
		err = unix.Renameat2(e.Dir, e.Name, e.Dir, aside, unix.RENAME_NOREPLACE)
		e.Close()
	}
	if err == nil {
		r.keeper.tell("warning: your own tools would run %q, and it could not be held (%v), so it is now named %s", file, cause, aside)
	} else if !errors.Is(err, fs.ErrNotExist) {
		r.keeper.tell("warning: your own tools would run %q, and it could not be held: %v; read it before you open this folder", file, cause)
	}
}

// String names the change in a line.
func (h Held) String() string {
	if len(h.Settings) == 0 {
		return h.Path
	}
	return fmt.Sprintf("%s in %s", h.Settings[0].Name(), h.Path)
}
