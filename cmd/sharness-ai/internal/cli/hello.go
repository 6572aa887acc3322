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
	var attempt string
	cmd := &cobra.Command{
		Use:   "hello",
		Short: "Attempt forbidden acts in a sandbox, and report which were refused",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			out := cmd.OutOrStdout()
			if attempt != "" {
				return l0.Attempt(attempt, out)
			}
			host, err := a.host()
			if err != nil {
				return err
			}
			m, err := l0.Hello(host, []string{"hello", "--attempt"})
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
	cmd.Flags().StringVar(&attempt, "attempt", "", "be the process that makes the attempts")
	_ = cmd.Flags().MarkHidden("attempt") // fails only for a flag that does not exist
	return cmd
}

func writeMeasurement(w io.Writer, m l0.Measurement) error {
	fmt.Fprintf(w, "%s, %s mode, %s\nEach act was attempted outside a sandbox, then inside one under the hello-world profile.\n\n", m.Kernel, m.Mode, m.Date.Format(time.DateOnly))
	var table [][]string
	for _, r := range m.Results {
		table = append(table, []string{string(r.Outcome), r.Act, r.Detail})
	}
	return writeTable(w, table)
}
