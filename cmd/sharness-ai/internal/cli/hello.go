package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/level/l0"
)

func (a app) hello() *cobra.Command {
	var f format
	var attempt, profile string
	cmd := &cobra.Command{
		Use:   "hello",
		Short: "Attempt forbidden acts in a sandbox, and report which were refused",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			out := cmd.OutOrStdout()
			if attempt != "" {
				return l0.Attempt(attempt, out)
			}
			if profile != l0.HelloWorld && profile != l0.Orchestrator {
				return usageError{fmt.Errorf("--profile is %s or %s", l0.HelloWorld, l0.Orchestrator)}
			}
			host, err := a.host()
			if err != nil {
				return err
			}
			m, err := l0.HelloProfile(host, profile, []string{"hello", "--attempt"})
			if err != nil {
				return err
			}
			if f == formatJSON {
				err = writeJSON(out, m)
			} else {
				err = writeMeasurement(out, m)
			}
			if err == nil && !m.OK {
				return silent(exitFailed)
			}
			return err
		},
	}
	f.register(cmd)
	cmd.Flags().StringVar(&profile, "profile", l0.HelloWorld, "the profile to measure: hello-world or orchestrator")
	cmd.Flags().StringVar(&attempt, "attempt", "", "be the process that makes the attempts")
	_ = cmd.Flags().MarkHidden("attempt") // fails only for a flag that does not exist
	return cmd
}

func writeMeasurement(w io.Writer, m l0.Measurement) error {
	fmt.Fprintf(w, "%s, %s mode, %s\nEach act was attempted outside a sandbox, then inside one under the %s profile.\n\n", m.Kernel, m.Mode, m.Date.Format(time.DateOnly), m.Profile)
	var table [][]string
	for _, r := range m.Results {
		table = append(table, []string{string(r.Outcome), r.Act, r.Detail})
	}
	return writeTable(w, table)
}
