package workspace

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/gitindex"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// Past is a run that has ended. Nothing of it is pruned until it is closed.
type Past struct {
	*Record
	keeper        Keeper
	before, after tree.Snapshot
	// Close lets it be pruned again.
	Close func()
}

// ErrExpired is the error for the changes of a run whose checkpoint is no longer kept.
var ErrExpired = errors.New("its checkpoint is no longer kept")

// Open reads a run that has ended.
func (k Keeper) Open(name string) (p *Past, err error) {
	p = &Past{keeper: k}
	if p.Close, err = k.lockObjects(); err != nil {
		return nil, err
	}
	p.Record, err = readRecord(k.recordFile(name))
	if err == nil && p.Before != nil {
		err = p.load()
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Past) load() (err error) {
	if p.before, err = p.keeper.objects().Load(*p.Before); err != nil {
		return err
	}
	if p.after, err = p.keeper.objects().Load(*p.After); err != nil {
		return err
	}
	for _, h := range p.Held {
		if h.Accepted != nil {
			p.after = p.after.With(h.Path, *h.Accepted)
		}
	}
	return nil
}

// checkNotMoved keeps a workspace that has been moved from being made again, in part, where it was.
func (p *Past) checkNotMoved() error {
	if !tree.StatOf(p.Roots[0]).IsDir() {
		return fmt.Errorf("the workspace of %s is no longer at %q; move it back there first", p.Name, p.Roots[0])
	}
	return nil
}

// Changes returns what the run changed, with what the person has accepted and without what is held.
func (p *Past) Changes() ([]tree.Change, error) {
	if p.Before == nil {
		return nil, fmt.Errorf("the run %s: %w", p.Name, ErrExpired)
	}
	changes := p.keeper.changes(p.before, p.after)
	tree.PairRenames(changes, func(c tree.Change) tree.Digest {
		if c.Action == tree.Deleted {
			return c.From.Digest
		}
		return c.To.Digest
	})
	return changes, nil
}

// Source has the content of both sides of the changes, and of what is held, as far as it was saved.
func (p *Past) Source() tree.Source { return p.keeper.stored(false) }

// Remade returns a function that gives the remade folder that a path of the changes lies in, or "".
func (p *Past) Remade() func(path string) string {
	was := autorun.RemadeIn(p.keeper.treeOf(p.before), autorun.LayoutOf(p.before))
	is := autorun.RemadeIn(p.keeper.treeOf(p.after), autorun.LayoutOf(p.after))
	return func(path string) string { return max(was.Folder(path), is.Folder(path)) }
}

// changes leaves out an index that git has only refreshed.
func (k Keeper) changes(before, after tree.Snapshot) []tree.Change {
	return slices.DeleteFunc(tree.Diff(before, after), func(c tree.Change) bool { return k.sameStaged(c.Path, c.From, c.To) })
}

func (k Keeper) sameStaged(file string, a, b tree.Node) bool {
	if path.Base(file) != "index" || !a.IsFile() || !b.IsFile() {
		return false
	}
	one, errA := tree.Read(k.stored(false), file, a, gitindex.MaxSize)
	other, errB := tree.Read(k.stored(false), file, b, gitindex.MaxSize)
	return errA == nil && errB == nil && !slices.Equal(one, other) && gitindex.Digest(one) == gitindex.Digest(other)
}

func (k Keeper) count(before, after tree.Snapshot) (count Count) {
	changes := k.changes(before, after)
	if len(changes) == 0 {
		return count
	}
	was, is := autorun.LayoutOf(before), autorun.LayoutOf(after)
	for _, c := range changes {
		if inGit(c.Path, was) || inGit(c.Path, is) {
			count.InGit++
		} else {
			count.Files++
		}
	}
	return count
}

// inGit tells git's own files from those of a worktree, which may lie in a git folder.
func inGit(file string, l autorun.Layout) bool {
	return len(l.GitFolderOf(file)) > len(l.WorktreeOf(file))
}
