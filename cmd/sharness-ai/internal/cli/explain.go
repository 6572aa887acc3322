package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/launcher/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

var levelNames = map[int]string{5: "intent", 4: "profile", 3: "nouns", 2: "manifest", 1: "mechanisms"}

func (a app) explain() *cobra.Command {
	var f format
	cmd := &cobra.Command{
		Use:   "explain FILE",
		Short: "Show a policy at every level below it; as JSON, that is its saved chain",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := chain.Load(args[0])
			if err != nil {
				return err
			}
			out, rows := cmd.OutOrStdout(), a.rowsHere(c)
			if f == formatText {
				return writeChain(out, c, rows)
			}
			saved := struct {
				Levels []policy.Link `json:"levels"`
				Rows   []chain.Row   `json:"rows"`
			}{Rows: rows}
			for _, doc := range c {
				saved.Levels = append(saved.Levels, doc.Link())
			}
			return writeJSON(out, saved)
		},
	}
	f.register(cmd)
	return cmd
}

func (a app) inspect(c chain.Chain) (*launcher.Report, error) {
	host, err := a.host()
	if err != nil {
		return nil, err
	}
	return launcher.Inspect(c, host)
}

// rowsHere returns the rows as this host would hold them. A policy may be meant
// for another host, so one that cannot launch here is still explained.
func (a app) rowsHere(c chain.Chain) []chain.Row {
	report, err := a.inspect(c)
	if err == nil {
		return report.Rows()
	}
	rows := c.Rows()
	for i := range rows {
		rows[i].Hold = policy.Hold{HeldBy: "nothing", Barrier: policy.NoBarrier, Note: "the launch is refused here: " + err.Error()}
	}
	return rows
}

func writeChain(w io.Writer, c chain.Chain, rows []chain.Row) error {
	for _, doc := range c {
		text := jsontext.Value(doc.Canonical())
		if err := text.Indent(jsontext.WithIndent("  ")); err != nil {
			return err
		}
		fmt.Fprintf(w, "level %d, %s: %s\n", doc.Level(), levelNames[doc.Level()], doc.Hash())
		for line := range strings.SplitSeq(string(text), "\n") {
			fmt.Fprintln(w, "  "+say.Plain(line))
		}
		fmt.Fprintln(w)
	}
	return writeRows(w, rows)
}
