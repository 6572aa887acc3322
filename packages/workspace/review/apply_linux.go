package review

import (
	"errors"
	"path"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// pendingMode is the permissions that a real folder keeps while any change is pending, so that it can be compared.
const pendingMode = unix.S_IRUSR | unix.S_IXUSR

// Apply makes the chosen changes real, and returns how many others are left. If
// none is, the review is removed. The caller decides about RunByHost changes and
// conflicts; a path that changes after [Review.Changes] looked at it stops Apply.
// The review is kept until all is on the disk.
func (r *Review) Apply(all, chosen []tree.Change) (left int, err error) {
	r.sweep(all)
	r.Applying = true
	if err := unlessFull(r.saveRecord()); err != nil {
		return 0, err
	}
	restorer := tree.Restorer{Source: r.Written(), Temporary: tree.Temporary(r.Name), KeepTimes: true}
	if err := restorer.Restore(chosen); err != nil {
		return 0, err
	}
	if err := tree.Sync(r.Folders...); err != nil {
		return 0, err
	}
	if len(chosen) == len(all) {
		r.Closing = true
		if err := unlessFull(r.saveRecord()); err != nil {
			return 0, err
		}
		if err := restorer.Close(); err != nil {
			return 0, err
		}
		return 0, r.Remove()
	}
	r.Applying = false
	for _, c := range chosen {
		if _, pending := restorer.Closing[c.Path]; pending { // its own mode is a change that is left
			r.bases[r.key(c.Path)] = base{Held: tree.Stat{Mode: c.To.Mode | pendingMode}}
		}
	}
	if err := unlessFull(r.saveBases()); err != nil {
		return 0, err
	}
	left, err = r.Count() // what was applied is the new base
	return left, errors.Join(err, unlessFull(r.saveRecord()))
}

// sweep removes the temporary file of an apply that was killed.
func (r *Review) sweep(changes []tree.Change) {
	swept := map[string]bool{}
	for _, c := range changes {
		dir := path.Dir(c.Path)
		if _, rel := r.locate(c.Path); rel == "" || swept[dir] {
			continue
		}
		swept[dir] = true
		if e, err := tree.Reach(c.Path); err == nil {
			_ = unix.Unlinkat(e.Dir, tree.Temporary(r.Name), 0) // there is one at most
			e.Close()
		}
	}
}
