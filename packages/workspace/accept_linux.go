package workspace

import (
	"crypto/rand"
	"fmt"
	"path"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/workspace/gitconfig"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// HeldChanges returns what accepting would do now, with one change for each held path.
// One with Conflict replaces a change that was made since it was held.
func (p *Past) HeldChanges() (changes []tree.Change, _ error) {
	if err := p.checkNotMoved(); err != nil {
		return nil, err
	}
	byPath := map[string][]Held{}
	for _, h := range p.Waiting() {
		byPath[h.Path] = append(byPath[h.Path], h)
	}
	r := &Run{keeper: p.keeper}
	for file, versions := range byPath {
		last, now := versions[len(versions)-1], tree.Node{Stat: tree.StatOf(file)}
		if now.IsDir() {
			now = new(tree.Walker).Walk(file).Roots[0]
		} else if err := r.saveNode(file, &now); err != nil {
			return nil, fmt.Errorf("%q: %w", file, err)
		}
		to, merged, err := p.merge(versions, now)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", file, err)
		}
		c := tree.NewChange(file, now, to)
		c.RunByHost, c.Conflict = true, !merged && now.Exists() && !now.Same(last.Left) && !now.Same(to)
		for _, h := range versions {
			c.Conflict = c.Conflict || slices.ContainsFunc(h.Settings, p.keeper.superseded(h, now))
		}
		if now.IsDir() && !c.Conflict { // it is the one that was put back, and only the checkpoint has what is in it
			c.Conflict = p.Before == nil || p.differs(file, now)
		}
		changes = append(changes, c)
	}
	slices.SortFunc(changes, func(a, b tree.Change) int { return slices.Compare([]byte(a.Path), []byte(b.Path)) })
	return changes, nil
}

// differs reports whether a folder has anything that the run did not leave there.
func (p *Past) differs(folder string, now tree.Node) bool {
	return len(tree.Diff(p.after, p.after.With(folder, now))) > 0
}

// merge adds held settings to their file as it is now. Anything else is taken as the run last left it.
func (p *Past) merge(versions []Held, now tree.Node) (to tree.Node, merged bool, err error) {
	last := versions[len(versions)-1]
	if last.Settings == nil || !last.Trimmed && (!now.IsFile() || len(versions) == 1 && now.Same(last.Left)) {
		return last.Node, false, nil
	}
	text, err := tree.Read(p.keeper.objects(), last.Path, now, MaxCopied)
	if err != nil {
		return to, false, err
	}
	settings := settingsOf(versions)
	edited, err := gitconfig.Edit(string(text), func(earlier gitconfig.Setting) bool {
		return slices.ContainsFunc(settings, func(later gitconfig.Setting) bool { return replaces(later, earlier) })
	}, settings)
	if err != nil {
		return to, false, err
	}
	to.Stat = last.Node.Stat
	return to, now.IsFile(), p.keeper.objects().Put(&to, []byte(edited))
}

// Accept makes some of [Past.HeldChanges] real, of which none is a conflict. From then on they are changes of the run, which undo puts back too.
func (p *Past) Accept(changes []tree.Change) error {
	return p.amend(func() error {
		running := p.keeper.Running()
		for _, c := range changes {
			if err := p.keeper.trustEverywhere(running, trusted{c.Path, c.To}); err != nil {
				return err
			}
			if err := p.write(c); err != nil {
				return err
			}
			for i, h := range p.Held {
				if h.Path == c.Path && h.Accepted == nil {
					p.Held[i].Accepted, p.Held[i].Mixed = &c.To, c.From.Exists() && !c.From.Same(p.after.At(c.Path))
				}
			}
		}
		return nil
	})
}

func (p *Past) write(c tree.Change) error {
	top := c.Path
	for p.Covers(path.Dir(top)) && !tree.StatOf(path.Dir(top)).Exists() {
		top = path.Dir(top)
	}
	now := tree.Snapshot{Roots: []tree.Node{{Name: top}}}.With(c.Path, c.From)
	restorer := tree.Restorer{Source: p.keeper.objects(), Temporary: tree.Temporary(rand.Text())}
	return restorer.Restore(tree.Diff(now, now.With(c.Path, c.To)))
}

// Discard throws some of [Past.HeldChanges] away.
func (p *Past) Discard(changes []tree.Change) error {
	return p.amend(func() error {
		p.Held = slices.DeleteFunc(p.Held, func(h Held) bool {
			return h.Accepted == nil && slices.ContainsFunc(changes, func(c tree.Change) bool { return c.Path == h.Path })
		})
		return nil
	})
}

// amend changes the record as it is now, and saves it even if change stopped short.
func (p *Past) amend(change func() error) error {
	done, err := p.keeper.lockWorkspace(p.Roots[0])
	if err != nil {
		return err
	}
	defer done()
	record, err := readRecord(p.keeper.recordFile(p.Name))
	if err != nil {
		return err
	}
	p.Record = record
	failure := change()
	if err := p.keeper.saveEnded(p.Record, true); err != nil {
		return err
	}
	return failure
}
