package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/view"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// firstAsked cuts the changes that a question lists, and counts the rest.
func firstAsked(lines []string) []string {
	const most = 30
	if len(lines) > most {
		return append(lines[:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return lines
}

type undoFlags struct {
	yes, overwrite bool
	except         []string
}

func (a app) undo() *cobra.Command {
	var f undoFlags
	cmd := &cobra.Command{
		Use: "undo [SESSION] [PATH...]", Short: "Put back what a run changed in its workspace: all, or what is beneath some paths",
		Example: "  sharness-ai undo\n  sharness-ai undo --yes src/parser.go",
		RunE: a.onHost(func(_ *cobra.Command, args []string, host launcher.Host) error {
			p, err := openRun(host, args, lastToUndo)
			if err != nil {
				return err
			}
			defer p.Close()
			return f.undo(p)
		}),
	}
	cmd.Flags().BoolVar(&f.yes, "yes", false, "do not ask")
	cmd.Flags().BoolVar(&f.overwrite, "overwrite", false, "also put back files that have changed again since the run, and git's state for other worktrees")
	cmd.Flags().StringArrayVar(&f.except, "except", nil, "leave what is at or beneath this `PATH`")
	return cmd
}

// lastToUndo goes on with an undo that was cut short, where it would otherwise undo that.
func lastToUndo(k workspace.Keeper, ended []*workspace.Record, here string) (string, error) {
	name, err := lastRun(k, ended, here)
	if err == nil && ended[len(ended)-1].Unfinished {
		name = ended[len(ended)-1].Undoes
	}
	return name, err
}

func (f *undoFlags) undo(p *pastRun) error {
	changes, err := p.Changes()
	if err != nil {
		return err
	}
	paths, err := changedPaths(p.host, changes, p.paths)
	except, exceptErr := changedPaths(p.host, changes, f.except)
	if err != nil || exceptErr != nil {
		return p.noChangeAt(errors.Join(err, exceptErr))
	}
	if len(changes) == 0 {
		fmt.Printf("the run %s changed nothing\n", p.Name)
		if hint := p.earlierHint("undo"); hint != "" {
			say.Hint(os.Stderr, hint)
		}
		return nil
	}
	name := audit.NewSession()
	u, err := f.plan(p, name, chosenBy(paths, except))
	if err == nil && !f.yes && len(u.Steps) > 0 {
		u.Cancel() // no launch waits for the answer
		if !p.confirmUndo(u) {
			return &policy.Refusal{Err: errors.New("nothing was undone"), Hint: "`sharness-ai changes` shows what it would put back, and --yes does not ask"}
		}
		u, err = f.plan(p, name, chosenBy(paths, except))
	}
	if err != nil {
		return err
	}
	notes := p.notesOn(u)
	if len(u.Steps) == 0 {
		u.Cancel()
		fmt.Printf("nothing of %s is left to undo\n", p.Name)
	} else if err := u.Do(); err != nil {
		return &policy.Refusal{Err: err, Hint: "nothing is lost; `sharness-ai undo " + p.Name + "` goes on from here"}
	} else {
		fmt.Printf("undid %s of %s; `sharness-ai undo %s` takes that back\n", view.Count(len(u.Steps), "change"), p.Name, name)
	}
	sayAll(os.Stderr, "note: ", notes)
	return p.lostError(u, true)
}

// plan refuses to replace later work, unless the person has asked for that.
func (f *undoFlags) plan(p *pastRun, name string, wanted func(tree.Change) bool) (*workspace.Undo, error) {
	u, err := p.Undo(name, wanted, f.overwrite)
	if err != nil {
		return nil, err
	}
	if paths := showPaths(p.here, u.Steps, isConflict); paths != nil && !f.overwrite {
		u.Cancel()
		return nil, notDone("undone", "these have changed again since the run", paths, "--overwrite puts them back too, which can itself be undone; --except PATH leaves a path as it is")
	}
	return u, nil
}

func (p *pastRun) confirmUndo(u *workspace.Undo) bool {
	d, steps := p.diffWriter(), slices.SortedStableFunc(slices.Values(u.Steps), byUrgency)
	lines, _ := d.list(steps)
	lines = append(firstAsked(lines), p.notesOn(u)...)
	if err := p.lostError(u, false); err != nil {
		lines = append(lines, say.Plain(err.Error()))
	}
	question := fmt.Sprintf("To undo %s (%s), along with any edit of your own during that run:\n  %s\nUndo it?", p.Name, say.Plain(p.Command), strings.Join(lines, "\n  "))
	return askWithDiff(question, func() { d.writeContents(os.Stderr, steps) })
}

// notesOn says what else an undo takes, and what it leaves.
func (p *pastRun) notesOn(u *workspace.Undo) (notes []string) {
	if p.Killed {
		notes = append(notes, "the run was killed, so what you changed before the next command counts as its own")
	}
	if others := p.Overlapping(); others != nil {
		notes = append(notes, "what "+policy.List(others, mostListed)+" changed here at the same time counts as this run's")
	}
	if u.Spared != nil {
		notes = append(notes, "the branch and index of "+say.Plain(policy.List(u.Spared, mostListed))+" stay as they are; --overwrite puts those back too")
	}
	if waiting := p.Waiting(); len(waiting) > 0 {
		notes = append(notes, "what the run holds stays held; `sharness-ai accept --discard "+p.Name+"` throws it away")
	}
	return notes
}

// lostError names what cannot be put back. In a folder that a build remakes, that is no failure.
func (p *pastRun) lostError(u *workspace.Undo, done bool) error {
	remade := p.Remade()
	var folders, lost []string
	for _, path := range u.Lost {
		if folder := remade(path); folder == "" {
			lost = append(lost, showPath(p.here, path))
		} else if !slices.Contains(folders, showPath(p.here, folder)) {
			folders = append(folders, showPath(p.here, folder))
		}
	}
	if folders != nil && done {
		say.Line(os.Stderr, "note: build or install again for %s, which no checkpoint saves", policy.List(folders, mostListed))
	}
	if lost != nil && p.NoUndo {
		return fmt.Errorf("these cannot be put back, since the run had --no-undo: %s", policy.List(lost, 4*mostListed))
	} else if lost != nil {
		return fmt.Errorf("these cannot be put back, since no copy was kept: %s", policy.List(lost, 4*mostListed))
	}
	return nil
}
