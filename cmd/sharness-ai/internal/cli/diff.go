package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// diffReport is how a policy B differs from a policy A.
type diffReport struct {
	// Verdict is "same", "narrower", "wider", or "different" if B is both.
	Verdict string `json:"verdict"`
	// Wider is what B allows beyond A, and Narrower what A allows beyond B.
	Wider    []policy.Taken `json:"wider"`
	Narrower []policy.Taken `json:"narrower"`
}

func (a app) policyDiff() *cobra.Command {
	return frontend.WithFormat(&cobra.Command{
		Use:   "diff A B",
		Short: "Say whether the policy B allows more than A, and where",
		Long: "Diff compares what two policies allow, whatever their levels. It exits with 1 if B is wider\n" +
			"anywhere, with 0 if it is not, and with 2 if they cannot be compared.",
		Example: "  git show main:agent.yaml >main.yaml && sharness-ai policy diff main.yaml agent.yaml",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := diff(a.vocabularies(), args[0], args[1])
			if err == nil {
				err = frontend.Report(cmd, r, func(w io.Writer) error { return r.write(w, say.Plain(args[0]), say.Plain(args[1])) })
			}
			if err != nil { // 1 means wider
				return &launcher.Error{Exit: exitUsage, Err: err}
			}
			return failUnless(len(r.Wider) == 0)
		},
	})
}

func diff(doors policy.Vocabularies, pathA, pathB string) (r diffReport, err error) {
	a, err := chain.Load(pathA, doors...)
	if err != nil {
		return r, err
	}
	b, err := chain.Load(pathB, doors...)
	if err != nil {
		return r, err
	}
	if r.Wider, err = b.Wider(a); err != nil {
		return r, err
	}
	r.Narrower, err = a.Wider(b)
	switch wider, narrower := len(r.Wider) > 0, len(r.Narrower) > 0; {
	case wider && narrower:
		r.Verdict = "different"
	case wider:
		r.Verdict = "wider"
	case narrower:
		r.Verdict = "narrower"
	default:
		r.Verdict = "same"
	}
	return r, err
}

func (r diffReport) write(w io.Writer, a, b string) error {
	if r.Verdict == "same" {
		_, err := fmt.Fprintf(w, "%s allows the same as %s\n", b, a)
		return err
	}
	return errors.Join(
		writeChanges(w, b+" is wider than "+a, r.Wider, "has", "lacks"),
		writeChanges(w, b+" is narrower than "+a, r.Narrower, "no longer has", "adds"))
}

// writeChanges has one word for a grant, and one for a restriction.
func writeChanges(w io.Writer, heading string, changes []policy.Taken, grant, restriction string) error {
	if len(changes) == 0 {
		return nil
	}
	var table [][]string
	for _, t := range changes {
		text := grant + " " + t.Row
		if t.Imposed {
			text = restriction + " " + t.Row
		}
		if t.Left != nil {
			text += ", beyond " + policy.List(t.Left, mostListed)
		}
		if t.Note != "" {
			text += " (" + t.Note + ")"
		}
		table = append(table, []string{"  " + t.Of, text})
	}
	fmt.Fprintln(w, heading)
	return frontend.WriteTable(w, table)
}
