package review

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// scan compares the upper folders with the real ones. It looks only at what the run
// touched, and walks only the real folders that the run removed or replaced.
type scan struct {
	*Review
	seen    map[string]base
	changes []tree.Change
}

// folderState is what is known of a folder and the way to it.
type folderState struct {
	// covered says that the view shows nothing of the real folder, and removed that
	// it has no folder there at all.
	covered, removed bool
	// changed says that the real folder may have gained or lost a name during the run,
	// and moved that it, or one above it, may have been put in its place then.
	changed, moved bool
}

// Changes returns what applying would do, in the order of [tree.Diff]. host is the
// person's set-up now; that of the review's launches counts as well.
func (r *Review) Changes(host autorun.Host) ([]tree.Change, error) {
	changes, err := r.compare()
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	tree.PairRenames(changes, func(c tree.Change) (d tree.Digest) {
		s := side{c.Path, c.From}
		if c.Action == tree.Added {
			s = side{r.upperPath(c.Path), c.To}
		}
		_ = d.UnmarshalText([]byte(s.digest(false))) // one that cannot be read gets no pair
		return d
	})
	for i, c := range changes {
		if c.Pair != "" && c.Action == tree.Added { // it was copied under its old name, so none of this name was lost
			changes[i].Conflict = false
		}
	}
	r.markRunByHost(changes, host)
	return changes, nil
}

// Count returns the number of changes, without judging them.
func (r *Review) Count() (int, error) {
	changes, err := r.compare()
	return len(changes), err
}

// compare also keeps the bases that it has taken, if the disk has room.
func (r *Review) compare() ([]tree.Change, error) {
	s := scan{Review: r, seen: map[string]base{}}
	for i := range r.Folders {
		if err := s.top(i); err != nil {
			return nil, err
		}
	}
	if r.Settled && maps.Equal(r.bases, s.seen) {
		return s.changes, nil
	}
	r.bases = s.seen
	err := r.saveBases()
	if err == nil {
		r.Settled, r.Inodes = true, nil
		err = r.saveRecord()
	}
	return s.changes, unlessFull(err)
}

func (s *scan) top(i int) error {
	upper, err := s.readUpper(i)
	if err == nil && !upper.IsDir() {
		err = errors.New("it has no upper folder")
	}
	if err != nil {
		return fmt.Errorf("the review in %q is damaged: %w", s.dir, err)
	}
	real := tree.Node{Stat: tree.StatOf(s.Folders[i])}
	if !real.IsDir() {
		return fmt.Errorf("%q is no longer the folder that was under review", s.Folders[i])
	}
	return s.visit(side{upper.Name, upper}, side{s.Folders[i], real}, folderState{})
}

func cannotCompare(file string, err error) error {
	return fmt.Errorf("%q cannot be compared: %w", file, err)
}

func (s *scan) visit(upper, real side, in folderState) error {
	if _, rel := s.locate(real.path); len(rel) >= unix.PathMax-len("upper/") {
		return cannotCompare(real.path[:len(real.path)-len(rel)+80]+"...", errors.New("the path is longer than the kernel takes; resume the run and remove it"))
	}
	switch upper.Kind() {
	case unix.S_IFCHR, unix.S_IFBLK, unix.S_IFSOCK: // a whiteout, or nothing that means anything after the run
		upper.Node = tree.Node{}
	}
	at := len(s.changes)
	done := s.Closing && upper.Mode == real.Mode && real.Mode&pendingMode != pendingMode
	if !done && (upper.IsDir() || real.IsDir()) {
		if err := s.enter(upper, real, in); err != nil {
			return err
		}
	}
	if differs, conflict := s.judge(upper, real, in, len(s.changes) > at); differs {
		c := tree.NewChange(real.path, tree.Node{Stat: real.Stat}, tree.Node{Stat: upper.Stat})
		c.Conflict = conflict
		s.changes = slices.Insert(s.changes, at, c)
	}
	return nil
}

func (s *scan) enter(upper, real side, in folderState) error {
	inner := folderState{covered: in.covered || !upper.IsDir(), removed: !upper.IsDir(), moved: in.moved}
	if real.IsDir() {
		opaque, _ := attribute(upper.path, "opaque")
		inner.covered = inner.covered || opaque == "y"
		inner.changed = real.Ctime >= s.Started.UnixNano() // not the mtime, which utimensat(2) can set
		inner.moved = in.moved || s.mayHaveMoved(real, in.changed)
	}
	if real.IsDir() && inner.covered && !in.covered {
		real.Node = new(tree.Walker).Walk(real.path).Roots[0]
	}
	if upper.Unread || real.Unread {
		return cannotCompare(real.path, errors.New("it cannot be listed"))
	}
	var names []string
	for _, n := range slices.Concat(upper.Children, real.Children) {
		names = append(names, n.Name)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name == tree.Temporary(s.Name) {
			continue
		}
		child := side{path.Join(real.path, name), real.Child(name)}
		if real.IsDir() && !inner.covered {
			e, err := tree.Reach(child.path)
			if err != nil {
				return cannotCompare(real.path, err)
			}
			e.Close()
			child.Stat = e.Stat
		}
		if err := s.visit(side{upper.path + "/" + name, upper.Child(name)}, child, inner); err != nil {
			return err
		}
	}
	return nil
}

// judge decides about one path. beneath says that something in it changes.
func (s *scan) judge(upper, real side, in folderState, beneath bool) (differs, conflict bool) {
	k := s.key(real.path)
	if same, digest := alike(upper, real); same {
		s.seen[k] = base{Held: real.Stat, Digest: digest}
		return false, false
	}
	b, known := s.bases[k]
	if !known && !s.Settled { // once settled, an unknown path is the person's new one
		b = s.firstBase(upper, real, in)
	}
	s.seen[k] = b
	bothDirs := upper.IsDir() && real.IsDir()
	// An apply that was killed may have left a folder open, or removed what was in the way.
	halfway := s.Applying && (bothDirs || !real.Exists() && (upper.IsDir() && !b.holds(upper) || b.Held.IsDir() && !upper.IsDir()))
	if needed := in.removed || beneath && !bothDirs; !needed && !halfway && b.holds(upper) {
		return false, false // only the person changed it
	}
	intact := halfway || b.isCurrent(real) || real.IsDir() && b.Held.IsDir() && !upper.IsDir()
	return true, !intact
}

func (s *scan) firstBase(upper, real side, in folderState) base {
	b := base{Held: real.Stat}
	switch {
	case !real.Exists():
		if in.changed || in.moved { // overlayfs marks what it copied, so such a one was there
			_, b.Stale = attribute(upper.path, "origin")
		}
	case in.moved || real.Ctime >= s.Started.UnixNano():
		b.Stale, b.Digest = true, s.heldIndex(real.path)
	case upper.Kind() == real.Kind():
		b.Digest = real.digest(isIndex(real.path))
	}
	return b
}
