package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/view"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

type acceptFlags struct{ yes, discard bool }

func (a app) accept() *cobra.Command {
	var f acceptFlags
	cmd := &cobra.Command{
		Use: "accept [SESSION] [PATH...]", Short: "Take a run's held changes, which your own tools would run or obey",
		Example: "  sharness-ai accept\n  sharness-ai accept --yes .git/config\n  sharness-ai accept --discard",
		RunE: a.onHost(func(_ *cobra.Command, args []string, host launcher.Host) error {
			p, err := openRun(host, args, lastHolding)
			if err != nil {
				return err
			}
			defer p.Close()
			return f.accept(p)
		}),
	}
	cmd.Flags().BoolVar(&f.yes, "yes", false, "do not ask")
	cmd.Flags().BoolVar(&f.discard, "discard", false, "throw the held changes away instead")
	return cmd
}

func lastHolding(_ workspace.Keeper, ended []*workspace.Record, here string) (string, error) {
	for _, r := range slices.Backward(ended) {
		if len(r.Waiting()) > 0 {
			return r.Name, nil
		}
	}
	return "", fmt.Errorf("no run that has ended in %q holds anything", here)
}

func (f *acceptFlags) accept(p *pastRun) error {
	changes, err := p.HeldChanges()
	if err != nil {
		return err
	} else if len(changes) == 0 {
		return fmt.Errorf("the run %s holds nothing", p.Name)
	}
	paths, err := changedPaths(p.host, changes, p.paths)
	if err != nil {
		return fmt.Errorf("among what the run %s holds, it %w", p.Name, err)
	}
	changes = slices.DeleteFunc(changes, func(c tree.Change) bool { return !chosenBy(paths, nil)(c) })
	if changed := showPaths(p.here, changes, isConflict); changed != nil && !f.discard {
		return notDone("accepted", "these have changed since the run", changed, "to take the run's version, move yours away first; to keep yours, add --discard and the path")
	}
	question, do, done := "Accept them?", p.Accept, "accepted"
	if f.discard {
		question, do, done = "Throw them away, for good?", p.Discard, "discarded"
	}
	if !f.yes {
		chosen := slices.DeleteFunc(p.Waiting(), func(h workspace.Held) bool { return !chosenBy(paths, nil)(tree.Change{Path: h.Path}) })
		heldLines(os.Stderr, p.here, chosen)
		if !askWithDiff(question, func() { p.diffWriter().writeContents(os.Stderr, changes) }) {
			return &policy.Refusal{Err: errors.New("nothing was " + done), Hint: "`sharness-ai changes " + p.Name + "` shows them, and --yes does not ask"}
		}
	}
	if err := do(changes); err != nil {
		return err
	}
	fmt.Printf("%s %s of %s\n", done, view.Count(len(changes), "change"), p.Name)
	return nil
}
