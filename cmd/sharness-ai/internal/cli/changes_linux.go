package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/workspace"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

func (a app) changes() *cobra.Command {
	var namesOnly, list bool
	cmd := &cobra.Command{
		Use: "changes [SESSION] [PATH...]", Short: "Show what a run changed in its workspace, and what is held",
		Example: "  sharness-ai changes\n  sharness-ai changes --names src",
		RunE: a.onHost(func(cmd *cobra.Command, args []string, host launcher.Host) error {
			if list && len(args) > 0 {
				return frontend.Usagef("--list takes no session or path")
			} else if list {
				return listRuns(cmd, host)
			}
			p, err := openRun(host, args, lastRun)
			if err != nil {
				return err
			}
			defer p.Close()
			return p.showChanges(cmd, namesOnly)
		}),
	}
	cmd.Flags().BoolVar(&namesOnly, "names", false, "list the changes without their content")
	cmd.Flags().BoolVar(&list, "list", false, "list this folder's runs that can be undone, or that hold something")
	return frontend.WithFormat(cmd)
}

// listedRun is a run as JSON has it.
type listedRun struct {
	Session string    `json:"session"`
	Command string    `json:"command"`
	Started time.Time `json:"started"`
	Folders []string  `json:"folders"`
	// Count is the number of changes.
	Count int        `json:"count"`
	Held  []heldItem `json:"held"`
}

type heldItem struct {
	Path     string   `json:"path"`
	Why      string   `json:"why"`
	Settings []string `json:"settings,omitzero"`
}

func describeRun(r *workspace.Record) listedRun {
	l := listedRun{r.Name, r.Command, r.Started, r.Roots, r.Changed.Files + r.Changed.InGit, []heldItem{}}
	for _, h := range r.Waiting() {
		l.Held = append(l.Held, heldItem{h.Path, h.Why, settingWords(h)})
	}
	return l
}

func listRuns(cmd *cobra.Command, host launcher.Host) error {
	ended, err := keeperOf(host).Ended()
	if err != nil {
		return err
	}
	listed, table := []listedRun{}, [][]string{{"SESSION", "STARTED", "COMMAND", "CHANGES", "HELD"}}
	for _, r := range ended {
		if l := describeRun(r); r.Covers(realDir(host)) {
			listed = append(listed, l)
			table = append(table, []string{l.Session, l.Started.Local().Format(time.DateTime), l.Command, strconv.Itoa(l.Count), strconv.Itoa(len(l.Held))})
		}
	}
	if frontend.IsJSON(cmd) {
		return writeTextJSON(os.Stdout, listed)
	}
	return frontend.WriteTable(os.Stdout, table)
}

func (p *pastRun) showChanges(cmd *cobra.Command, namesOnly bool) error {
	changes, expired := p.Changes()
	waiting := p.Waiting()
	held := heldAsChanges(waiting)
	paths, err := changedPaths(p.host, slices.Concat(changes, held), p.paths)
	if err != nil {
		return p.noChangeAt(err)
	}
	chosen := chosenBy(paths, nil)
	changes = slices.DeleteFunc(changes, func(c tree.Change) bool { return !chosen(c) })
	waiting = slices.DeleteFunc(waiting, func(h workspace.Held) bool { return !chosen(tree.Change{Path: h.Path}) })
	slices.SortStableFunc(changes, byUrgency)
	if frontend.IsJSON(cmd) {
		return writeTextJSON(os.Stdout, struct {
			listedRun
			Changes []tree.Change `json:"changes"`
		}{describeRun(p.Record), changes})
	}
	w, d := bufio.NewWriter(os.Stdout), p.diffWriter()
	fmt.Fprintf(w, "%s: %s, started %s\n", p.Name, say.Plain(p.Command), p.Started.Local().Format(time.DateTime))
	for _, h := range waiting {
		fmt.Fprintf(w, "held      %s\n", say.Plain(heldWords(p.here, h)))
	}
	d.write(w, changes, heldAsChanges(waiting), namesOnly)
	p.writeNotes(w, len(changes)+len(waiting), expired)
	return w.Flush()
}

func (p *pastRun) writeNotes(w io.Writer, listed int, expired error) {
	switch {
	case expired != nil:
		fmt.Fprintln(w, "its other changes are no longer kept")
	case listed == 0:
		fmt.Fprintln(w, "nothing changed")
		if hint := p.earlierHint("changes"); hint != "" {
			say.Hint(w, hint)
		}
	case p.Killed:
		fmt.Fprintln(w, "\nit was killed, so this includes what you changed before the next command settled it")
	}
}

// heldAsChanges has one change for each version that is held, from what was put in its place.
func heldAsChanges(held []workspace.Held) (changes []tree.Change) {
	for _, h := range held {
		c := tree.NewChange(h.Path, h.Left, h.Node)
		c.RunByHost = true
		changes = append(changes, c)
	}
	return changes
}
