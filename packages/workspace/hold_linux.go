package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/gitconfig"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// find returns what must be held in the roots as they are now.
func (r *Run) find(now tree.Snapshot, wanted func(autorun.Finding) bool) []autorun.Finding {
	k := r.keeper
	before := k.baseline(r.Name, r.before, now)
	found := autorun.Find(k.treeOf(before), k.presentTree(now), tree.Diff(before, now), r.Host)
	return r.withoutCommitted(now, slices.DeleteFunc(found, func(f autorun.Finding) bool { return !wanted(f) || r.isRewrite(f, now.At(f.Path)) }))
}

// isRewrite reports whether a file has only been given the same bytes again.
func (r *Run) isRewrite(f autorun.Finding, n tree.Node) bool {
	if n.Mode != f.Old.Mode || n.Size != f.Old.Size || !n.HasContent() {
		return false
	}
	_, err := r.saveFile(file{f.Path, &n}, 0)
	return err == nil && n.Same(f.Old)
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

// prepare saves both sides of a finding.
func (r *Run) prepare(f autorun.Finding, now tree.Snapshot) (h Held, err error) {
	h = Held{Path: f.Path, Why: f.Why, Settings: f.Settings, Repository: f.Repository, Node: now.At(f.Path)}
	if err := r.saveNode(f.Path, &h.Node); err != nil {
		return h, err
	}
	if !now.At(f.Path).Still(r.opener.Stat(f.Path)) { // then what was judged may not be what was saved
		return h, tree.ErrChanged
	}
	h.Left, err = r.replacement(f, h.Node)
	return h, err
}

// withHeld adds a change to a list. Every version of a file stays, since an earlier one may be the person's own.
func withHeld(all []Held, h Held) []Held {
	return append(slices.DeleteFunc(slices.Clone(all), func(earlier Held) bool {
		sameSettings := h.Settings != nil && slices.Equal(earlier.Settings, h.Settings)
		return earlier.Path == h.Path && (sameSettings || earlier.Node.Same(h.Node))
	}), h)
}

// note has the record of some changes on the disk. Only then may they be put back.
func (r *Run) note(held ...Held) error {
	for _, h := range held {
		r.Held = withHeld(r.Held, h)
	}
	return r.save(true)
}

// errLocked says that git, or whoever else, has the lock on a file.
var errLocked = errors.New("it is locked")

// putBack replaces a held change. With lock, it takes git's own lock on the file, so that neither loses the other's write.
func (r *Run) putBack(h Held, now tree.Snapshot, lock bool) error {
	restorer := tree.Restorer{Source: r.keeper.objects(), Temporary: r.Temporary, Opener: r.opener}
	if lock && h.Repository != "" && h.Left.IsFile() && (h.Settings != nil || path.Base(h.Path) == "index") {
		restorer.Temporary = path.Base(h.Path) + ".lock"
	}
	changes := tree.Diff(now, now.With(h.Path, h.Left))
	changes = slices.DeleteFunc(changes, func(c tree.Change) bool { return !r.keeper.canRestore(c.To) })
	err := restorer.Restore(changes)
	if errors.Is(err, fs.ErrExist) && restorer.Temporary != r.Temporary {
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
	for _, f := range found {
		h, err := r.prepare(f, now)
		if err == nil {
			held = append(held, h)
		} else if !errors.Is(err, tree.ErrChanged) {
			r.renameAside(f.Path, err)
		}
	}
	unnoted := r.note(held...)
	for _, h := range held {
		err := unnoted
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
	aside := "held-" + r.Name + "-" + path.Base(file) + ".sample" // an ending that git never runs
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

// several are the keys of which git takes every value, and not the last.
var several = []string{"include.path", "includeif.path", "remote.url", "remote.pushurl", "credential.helper", "http.extraheader", "url.insteadof", "url.pushinsteadof"}

// replaces reports whether giving git one setting would remove another.
func replaces(later, earlier gitconfig.Setting) bool {
	return later == earlier || later.Name() == earlier.Name() && !slices.Contains(several, later.Key)
}

// settingsOf returns the settings that some changes of one file come to.
func settingsOf(held []Held) (all []gitconfig.Setting) {
	for _, h := range held {
		all = slices.DeleteFunc(all, func(earlier gitconfig.Setting) bool {
			return slices.ContainsFunc(h.Settings, func(later gitconfig.Setting) bool { return replaces(later, earlier) })
		})
		all = append(all, h.Settings...)
	}
	return all
}

// String names the change in a line.
func (h Held) String() string {
	if len(h.Settings) == 0 {
		return h.Path
	}
	return fmt.Sprintf("%s in %s", h.Settings[0].Name(), h.Path)
}
