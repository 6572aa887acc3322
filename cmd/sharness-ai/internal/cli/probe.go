package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/level/l0"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func (a app) probe() *cobra.Command {
	var source subjectFlags
	var attempt, verbose bool
	cmd := &cobra.Command{
		Use:   "probe [flags] [-- COMMAND [ARG...]]",
		Short: "Say what a process can reach unbound, and what a policy changes about that",
		Long: "Probe reads no file and changes none, and connects only to listeners of its own.\n" +
			"With --policy, a flag of contain or a command, it attempts the same in that sandbox. It never\n" +
			"runs the command.",
		Example: "  sharness-ai probe\n  sharness-ai probe --sites github.com -- claude",
		RunE: func(cmd *cobra.Command, command []string) error {
			if attempt {
				return l0.AttemptProbe(cmd.InOrStdin(), cmd.OutOrStdout())
			}
			var c chain.Chain
			if source.given() || len(command) > 0 {
				var err error
				if c, err = source.chain(a, command...); err != nil {
					return err
				}
			}
			s, err := a.survey(c)
			if err != nil {
				return err
			}
			return frontend.Report(cmd, s, func(w io.Writer) error { return writeSurvey(w, s, verbose) })
		},
	}
	cmd.Flags().SetInterspersed(false)
	source.register(cmd, a.doors)
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "print what is refused and asked for too, each on its own line")
	cmd.Flags().BoolVar(&attempt, "attempt", false, "be the process that makes the attempts")
	_ = cmd.Flags().MarkHidden("attempt") // fails only for a flag that does not exist
	return frontend.WithFormat(cmd)
}

// survey probes this host and, unless c is nil, the sandbox of c's app.
func (a app) survey(c chain.Chain) (l0.Survey, error) {
	host, err := a.host()
	if err != nil {
		return l0.Survey{}, err
	}
	return l0.Probe(host, c, []string{"probe", "--attempt"})
}

// delta measures what a sentence changes. Below level 5 it returns nil.
func (a app) delta(c chain.Chain) (*l0.Delta, error) {
	if c[0].Level() != 5 {
		return nil, nil
	}
	s, err := a.survey(c)
	if err != nil {
		return nil, fmt.Errorf("what the agent can reach was not measured: %w", err)
	}
	return s.Delta, nil
}

func writeDelta(w io.Writer, d *l0.Delta) {
	if d != nil {
		fmt.Fprintf(w, "%s (`probe` with the same policy names them)\n", d)
	}
}

func writeSurvey(w io.Writer, s l0.Survey, verbose bool) error {
	var table [][]string
	var refused []string
	for _, f := range s.Findings {
		if f.Standing == l0.Refused && !verbose {
			refused = append(refused, f.Act)
		} else if f.Standing != l0.Asked || verbose {
			table = append(table, []string{string(f.Standing), f.Kind, f.Act, f.Detail})
		}
	}
	fmt.Fprintf(w, "%s, %s\nUnbound, a process of yours reached %d of the %d things attempted.\n", s.Kernel, s.Date.Format(time.DateOnly), len(s.Findings), s.Attempted)
	if s.Delta != nil {
		fmt.Fprintf(w, "Each was attempted again in %s mode, under the policy %s.\n", s.Delta.Mode, s.Delta.Policy)
	}
	fmt.Fprintln(w)
	if refused != nil {
		table = append(table, []string{"refused: " + policy.List(refused, mostListed)})
	}
	err := frontend.WriteTable(w, table)
	if s.Delta == nil {
		fmt.Fprintln(w, "\nto see what a sandbox changes: sharness-ai probe -- AGENT")
	} else {
		fmt.Fprintf(w, "\n%s\n", s.Delta)
	}
	return err
}
