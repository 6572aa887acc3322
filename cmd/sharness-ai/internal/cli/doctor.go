package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/level/l0"
)

func (a app) doctor() *cobra.Command {
	return frontend.WithFormat(&cobra.Command{
		Use:   "doctor",
		Short: "Say what this host can hold, and check each installed door",
		Args:  cobra.NoArgs,
		RunE: a.onHost(func(cmd *cobra.Command, _ []string, host launcher.Host) error {
			targets, err := a.finder().Check(cmd.Context())
			if err != nil {
				return err
			}
			checks := append(l0.Doctor(host), targets...)
			report := struct {
				OK     bool       `json:"ok"`
				Checks []l0.Check `json:"checks"`
			}{noneFailed(checks), checks}
			return cmp.Or(frontend.Report(cmd, report, func(w io.Writer) error { return writeChecks(w, checks) }), failUnless(report.OK))
		}),
	})
}

func writeChecks(w io.Writer, checks []l0.Check) error {
	var table [][]string
	for _, c := range checks {
		table = append(table, []string{string(c.Status), c.Name, c.Detail})
	}
	err := frontend.WriteTable(w, table)
	for _, c := range checks {
		if c.Fix == "" {
			continue
		}
		fmt.Fprintf(w, "\nTo mend %s:\n", c.Name)
		for line := range strings.SplitSeq(c.Fix, "\n") {
			fmt.Fprintln(w, strings.TrimRight("  "+say.Plain(line), " "))
		}
	}
	return err
}

func noneFailed(checks []l0.Check) bool {
	return !slices.ContainsFunc(checks, func(c l0.Check) bool { return c.Status == l0.Failed })
}
