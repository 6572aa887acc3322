package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/view"
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func (a app) explain() *cobra.Command {
	var documents bool
	var row string
	var loader loadFlags
	cmd := &cobra.Command{
		Use:   "explain FILE",
		Short: "Show a policy at every level below it; as JSON, that is its saved chain",
		Example: "  sharness-ai explain policy.yaml --row github.com\n" +
			"  sharness-ai explain policy.yaml --format html > policy.html",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			as := cmd.Flag("format").Value.String()
			if as != "text" && (documents || row != "") {
				return frontend.Usagef("--documents and --row are for --format text")
			}
			c, err := loader.load(a, args[0])
			if err != nil {
				return err
			}
			switch out, rows := cmd.OutOrStdout(), a.rowsHere(c); {
			case as == "json":
				return writeSaved(out, c, rows)
			case as == "html":
				return view.WritePage(out, c, c.Trace(rows))
			case documents:
				return writeDocuments(out, c, rows)
			case row != "":
				return writeTraces(out, c, rows, row)
			default:
				return writeGrid(out, c, rows)
			}
		},
	}
	frontend.WithFormat(cmd, "html")
	cmd.Flags().BoolVar(&documents, "documents", false, "print each level's whole document, and every row")
	cmd.Flags().StringVar(&row, "row", "", "trace the rows that contain this `TEXT` through every level")
	loader.register(cmd.Flags())
	cmd.MarkFlagsMutuallyExclusive("documents", "row")
	return cmd
}

func writeSaved(w io.Writer, c chain.Chain, rows []chain.Row) error {
	saved := struct {
		Levels []policy.Link `json:"levels"`
		Rows   []chain.Row   `json:"rows"`
	}{Rows: rows}
	for _, doc := range c {
		saved.Levels = append(saved.Levels, doc.Link())
	}
	return frontend.WriteJSON(w, saved)
}

func (a app) inspect(c chain.Chain) (*launcher.Report, error) {
	host, err := a.host()
	if err != nil {
		return nil, err
	}
	return launcher.Inspect(c, host)
}

const refusedHere = "the launch is refused here: "

// rowsHere returns the rows as this host would hold them. A policy may be meant
// for another host, so one that cannot launch here is still explained.
func (a app) rowsHere(c chain.Chain) []chain.Row {
	report, err := a.inspect(c)
	if err == nil {
		return report.Rows()
	}
	rows := c.Rows()
	for i := range rows {
		rows[i].Hold = policy.Hold{HeldBy: "nothing", Barrier: policy.NoBarrier, Note: refusedHere + err.Error()}
	}
	return rows
}

func writeGrid(w io.Writer, c chain.Chain, rows []chain.Row) error {
	view.NewGrid(c, c.Trace(rows)).Write(w, columns(w))
	if len(rows) > 0 && strings.HasPrefix(rows[0].Note, refusedHere) {
		fmt.Fprintln(w, "  "+say.Plain(rows[0].Note))
	}
	printAll(w, "", layerLines(c, mostListed))
	_, err := fmt.Fprintln(w, "\n--row TEXT traces a row, --documents prints each level in full, and --format html has both.")
	return err
}

func writeDocuments(w io.Writer, c chain.Chain, rows []chain.Row) error {
	for _, doc := range c {
		fmt.Fprintf(w, "level %d, %s: %s\n", doc.Level(), view.LevelName(doc.Level()), doc.Hash())
		fmt.Fprintf(w, "  %s\n\n", strings.ReplaceAll(view.Indented(doc), "\n", "\n  "))
	}
	return writeRows(w, rows)
}

func writeTraces(w io.Writer, c chain.Chain, rows []chain.Row, text string) error {
	traces := slices.DeleteFunc(c.Trace(rows), func(t chain.Trace) bool {
		return !strings.Contains(strings.ToLower(t.Row.String()), strings.ToLower(text))
	})
	if len(traces) == 0 {
		return &policy.Refusal{Err: fmt.Errorf("no row contains %q", text), Hint: "`sharness-ai policy check --verbose` lists the rows"}
	}
	var table [][]string
	for _, t := range traces {
		table = append(table, nil, []string{t.Row.String() + ", from " + t.Row.From})
		for _, step := range view.Steps(t) {
			table = append(table, []string{fmt.Sprintf("  %d %s", step.Level, view.LevelName(step.Level)), step.Key, step.Value})
		}
		table = append(table, []string{"  0 ground", string(t.Row.Barrier), "held by " + t.Row.HeldBy})
		for _, gap := range [][]string{{"", "note", t.Row.Note}, {"", "not covered", t.Row.Uncovered}} {
			if gap[2] != "" {
				table = append(table, gap)
			}
		}
	}
	return frontend.WriteTable(w, table[1:])
}

// columns returns the width of the terminal that w is, or one that suits a file.
func columns(w io.Writer) int {
	if f, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return 120
}
