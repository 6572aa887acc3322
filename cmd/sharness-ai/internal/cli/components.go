package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/nodes"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
)

func (a app) components() *cobra.Command {
	return frontend.WithFormat(&cobra.Command{
		Use:   "components",
		Short: "List every target: twin or live, and bundled, installed or missing",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, err := a.finder().Components()
			if err != nil {
				return err
			}
			table := [][]string{{"NAME", "MODE", "STATUS", "PROGRAM"}}
			for _, c := range all {
				table = append(table, []string{c.Name, string(c.Mode), string(c.Status), cmp.Or(c.Path, c.Exec)})
			}
			return frontend.ReportTable(cmd, map[string][]nodes.Component{"components": all}, table)
		},
	})
}
