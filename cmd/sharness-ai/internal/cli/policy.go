package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/view"
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/level/l0"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func (a app) policy() *cobra.Command {
	return group("policy", "Work with a policy file",
		a.policyNew(), a.policyShow(), a.policyEdit(), policySchema(),
		a.policyHash(), a.policyCheck(), a.policyDiff(), a.policyTranslate())
}

func (a app) policyHash() *cobra.Command {
	return &cobra.Command{
		Use:   "hash FILE",
		Short: "Print only the hash of a policy, as it is written",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			docs, _, err := chain.ReadFile(args[0], a.vocabularies()...)
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), docs[0].Hash())
			}
			return err
		},
	}
}

// checkReport is what policy check says of a valid policy.
type checkReport struct {
	ID    string      `json:"id"`
	Level int         `json:"level"`
	Hash  policy.Hash `json:"hash"`
	// OK says that this host would launch it, or that it is a valid layer.
	OK bool `json:"ok"`
	// Layer says that it is valid only as a layer.
	Layer bool `json:"layer,omitzero"`
	// Refusal is why it cannot be bound to this host at all.
	Refusal  string      `json:"refusal,omitzero"`
	Rows     []chain.Row `json:"rows"`
	Unheld   []string    `json:"unheld"`
	Warnings []string    `json:"warnings"`
	// Written has the rows again, under the words of the document's own level.
	Written []view.Word `json:"written"`
	// Delta is measured only for a sentence.
	Delta *l0.Delta `json:"delta,omitzero"`
}

func (a app) policyCheck() *cobra.Command {
	var verbose bool
	var loader loadFlags
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Check a policy, and say what would hold each row on this host",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := loader.load(a, args[0])
			if err != nil {
				if layer := loader.onlyALayer(a.vocabularies()); layer != nil {
					return reportLayer(cmd, layer, err)
				}
				return err
			}
			r := checkReport{ID: c[0].ID(), Level: c[0].Level(), Hash: c[0].Hash()}
			if report, err := a.inspect(c); err != nil {
				r.Refusal = err.Error()
			} else {
				r.OK, r.Rows, r.Unheld = len(report.Unheld) == 0, report.Rows(), report.Unheld
				r.Warnings = append(report.Warnings, report.Weaknesses...)
				r.Written = view.Words(r.Level, c.Trace(r.Rows))
				if r.Delta, err = a.delta(c); err != nil {
					r.Warnings = append(r.Warnings, err.Error())
				}
			}
			if frontend.IsJSON(cmd) {
				err = frontend.WriteJSON(cmd.OutOrStdout(), r)
			} else {
				err = r.write(cmd.OutOrStdout(), verbose)
				printAll(cmd.OutOrStdout(), "", layerLines(c, math.MaxInt))
			}
			return cmp.Or(err, failUnless(r.OK))
		},
	}
	loader.register(cmd.Flags())
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "print every row, with what its holder does not cover")
	return frontend.WithFormat(cmd)
}

func (r checkReport) write(w io.Writer, verbose bool) error {
	fmt.Fprintf(w, "%s is a valid level-%d policy: %s\n", say.Plain(r.ID), r.Level, r.Hash)
	if r.Refusal != "" {
		fmt.Fprintln(w, "this host would refuse it:", say.Plain(r.Refusal))
		return nil
	}
	var err error
	if verbose {
		err = writeRows(w, r.Rows)
	} else {
		err = frontend.WriteTable(w, append([][]string{{"BARRIER", "HELD BY", "WRITTEN"}}, view.Lines(r.Written, r.Rows)...))
	}
	printAll(w, "warning: ", r.Warnings)
	printAll(w, "not held: ", r.Unheld)
	writeDelta(w, r.Delta)
	return err
}
