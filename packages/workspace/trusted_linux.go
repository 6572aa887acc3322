package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// trusted is what belongs at a path, where a run's checkpoint is wrong about that: it caught
// what another run had planted, or the person has since accepted or undone a change there.
type trusted struct {
	Path string    `json:"path"`
	Node tree.Node `json:"node"`
}

func (k Keeper) trust(run string, t trusted) error {
	dir := k.path("running", run, "trusted")
	err := os.Mkdir(dir, 0o700)
	if err == nil || errors.Is(err, fs.ErrExist) {
		err = writeJSON(filepath.Join(dir, keyOf(t.Path)), t, false)
	}
	if errors.Is(err, fs.ErrNotExist) { // the run has just ended
		return nil
	}
	return err
}

// trustEverywhere comes before the person's own change to a path, so that no run takes that for its app's.
func (k Keeper) trustEverywhere(running []*Record, t trusted) error {
	for _, r := range running {
		if r.Covers(t.Path) && r.Undoes == "" {
			if err := k.trust(r.Name, t); err != nil {
				return err
			}
		}
	}
	return nil
}

// Trust tells the runs that go on that a file's content is the person's own, so that they do not hold it.
func (k Keeper) Trust(path string, content []byte) error {
	n, running := tree.Node{Stat: tree.StatOf(path)}, k.Running()
	if !n.IsFile() || !slices.ContainsFunc(running, func(r *Record) bool { return r.Covers(path) }) {
		return nil
	}
	n.Inode, n.Ctime = 0, 0 // an app may have written it since, so only its content counts
	if err := k.objects().Put(&n, content); err != nil {
		return err
	}
	return k.trustEverywhere(running, trusted{path, n})
}

func (k Keeper) trustedBy(run string) (all []trusted) {
	files, _ := names(k.path("running", run, "trusted")) // most runs have none
	for _, name := range files {
		if t, err := readJSON[trusted](k.path("running", run, "trusted", name)); err == nil {
			all = append(all, t)
		}
	}
	return all
}

// baseline returns what a run's changes are measured from. A path that has not changed
// since its checkpoint is left to the run that planted it.
func (k Keeper) baseline(run string, before, now tree.Snapshot) tree.Snapshot {
	for _, t := range k.trustedBy(run) {
		if !before.At(t.Path).Same(now.At(t.Path)) {
			before = before.With(t.Path, t.Node)
		}
	}
	return before
}

// inherit notes what another run, which has not been settled, had planted when this one's checkpoint was made.
func (r *Run) inherit(other *Record) error {
	if !r.overlaps(other) || other.Undoes != "" {
		return nil
	}
	k := r.keeper
	theirs, err := k.objects().Load(*other.Before)
	if err != nil {
		return err
	}
	seen := theirs
	for _, root := range append(r.Roots[:len(r.Roots):len(r.Roots)], other.Roots...) {
		if r.Covers(root) && other.Covers(root) {
			seen = seen.With(root, r.before.At(root))
		}
	}
	for _, t := range k.trustedBy(other.Name) {
		theirs = theirs.With(t.Path, t.Node)
	}
	for _, f := range autorun.Find(k.treeOf(theirs), k.treeOf(seen), tree.Diff(theirs, seen), other.Host) {
		belongs, err := r.replacement(f, seen.At(f.Path))
		if err == nil {
			err = k.trust(r.Name, trusted{f.Path, belongs})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
