package workspace

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// Undo is what putting a run back would do now.
type Undo struct {
	// Steps lead from what is there to what was. One with Conflict replaces a change made since the run.
	Steps []tree.Change
	// Lost are the paths whose old content was not saved, and so cannot be put back.
	Lost []string
	// Spared are the other worktrees in which git was used meanwhile. Their HEAD, index and branch stay.
	Spared []string

	run *Run
	now tree.Snapshot
	// whole says that afterwards all is as it was, so that old times mislead no build.
	whole bool
	done  func()
}

// Undo works out how to put back the wanted changes. The work is a run of its own, with
// that name, which can be undone in turn. With othersToo it spares no worktree. The caller calls [Undo.Do] or [Undo.Cancel].
func (p *Past) Undo(name string, wanted func(tree.Change) bool, othersToo bool) (*Undo, error) {
	if p.Before == nil {
		return nil, fmt.Errorf("the run %s: %w", p.Name, ErrExpired)
	} else if err := p.checkNotMoved(); err != nil {
		return nil, err
	}
	k, u := p.keeper, new(Undo)
	var err error
	if u.done, err = k.lockWorkspace(p.Roots[0]); err != nil {
		return nil, err
	}
	if u.run, err = k.start(Plan{Name: name, Command: "undo " + p.Name, Roots: p.Roots, Host: p.Host, NoUndo: p.NoUndo}); err != nil {
		u.done()
		return nil, err
	}
	u.run.Undoes, u.run.Unfinished = p.Name, true
	changed := p.wantedPaths(wanted)
	u.now = u.run.walk(k.latest(p.Roots).snapshot)
	// The person's own edits since the launch look like the app's, so all that is replaced is saved.
	if _, err := u.run.saveContents(u.now, func(path string) bool { return changed[path] }); err != nil {
		u.Cancel()
		return nil, fmt.Errorf("nothing was undone, since undo first needs a checkpoint of its own: %w", err)
	}
	target := *p // sparing may add to what is put back
	var reftables map[string]bool
	if !othersToo {
		u.Spared, reftables = target.spareOtherWorktrees(u.now, changed)
	}
	u.plan(&target, changed)
	for i, c := range u.Steps {
		u.Steps[i].Conflict = c.Conflict || len(reftables) > 0 && within(c.Path, reftables)
	}
	return u, nil
}

func (p *Past) wantedPaths(wanted func(tree.Change) bool) map[string]bool {
	listed, _ := p.Changes() // it has not expired
	pairs, paths := map[string]string{}, map[string]bool{}
	for _, c := range listed {
		pairs[c.Path] = c.Pair
	}
	for _, c := range tree.Diff(p.before, p.after) {
		c.Pair = pairs[c.Path]
		paths[c.Path] = wanted(c)
	}
	return paths
}

func (u *Undo) plan(p *Past, changed map[string]bool) {
	k, all := p.keeper, tree.Diff(u.now, p.before)
	layout := autorun.LayoutOf(u.now)
	// If git cannot be put back in full, its new objects may be in use, or be all that is left of the old.
	objectsInUse := slices.ContainsFunc(all, func(c tree.Change) bool {
		return inGit(c.Path, layout) && (!changed[c.Path] || !k.canRestore(c.To)) && !k.sameStaged(c.Path, c.From, c.To)
	})
	lostInodes := map[uint64]bool{} // such a file may only have been renamed
	for _, c := range all {
		lostInodes[c.To.Inode] = lostInodes[c.To.Inode] || c.To.IsFile() && !k.canRestore(c.To) && !c.From.Exists()
	}
	u.Steps = tree.Select(all, func(c tree.Change) bool {
		switch {
		case !changed[c.Path], objectsInUse && c.IsGitObject() && !c.To.Exists(), lostInodes[c.From.Inode] && c.From.IsFile() && !c.To.Exists():
			return false
		case !k.canRestore(c.To), c.From.Unread && !c.To.IsDir(), c.From.HasContent() && c.From.Kept == tree.Unsaved:
			u.Lost = append(u.Lost, c.Path)
			return false
		}
		return true
	})
	slices.Reverse(u.Lost)
	for i, c := range u.Steps {
		u.Steps[i].Conflict = p.changedSince(c)
	}
	u.whole = len(u.Steps) == len(all)
}

// changedSince reports whether a step would replace anything but what the run left.
func (p *Past) changedSince(step tree.Change) bool {
	now, left := step.From, p.after.At(step.Path)
	switch {
	case slices.ContainsFunc(p.Held, func(h Held) bool { return h.Mixed && h.Path == step.Path }):
		return true
	case now.IsDir():
		return false
	case !now.Exists(): // an undo that was killed may have removed what was in the way of a folder
		return left.Exists() && !left.IsDir() && !step.To.IsDir()
	}
	return !now.Same(left) && !p.keeper.sameStaged(step.Path, now, left)
}

// Cancel leaves everything as it is.
func (u *Undo) Cancel() {
	u.run.Abandon()
	u.done()
}

// Do carries out the steps. If it is killed or fails, the same undo can be asked for again.
func (u *Undo) Do() (err error) {
	r, k := u.run, u.run.keeper
	r.before = u.now
	if r.Before, err = k.saveLatest(r.Roots, u.now, latest{}); err == nil {
		err = errors.Join(r.save(false), tree.Sync(k.Dir))
	}
	if err != nil {
		u.Cancel()
		return fmt.Errorf("nothing was undone, since undo first needs a checkpoint of its own: %w", err)
	}
	defer u.done()
	defer r.lock.Close()
	running := k.Running()
	for _, c := range u.Steps {
		if err == nil && !c.To.IsDir() && !c.IsGitObject() && len(running) > 1 {
			err = k.trustEverywhere(running, trusted{c.Path, c.To})
		}
	}
	if err == nil {
		stop := k.progress(func() string { return fmt.Sprintf("putting back %d files", len(u.Steps)) })
		restorer := tree.Restorer{Source: k.objects(), Temporary: r.Temporary, KeepTimes: u.whole, Opener: r.opener}
		err = restorer.Restore(u.Steps)
		stop()
	}
	r.Unfinished = err != nil
	return errors.Join(err, r.end())
}
