package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/nodes"
)

func (a app) components() *cobra.Command {
	var f format
	cmd := &cobra.Command{
		Use:   "components",
		Short: "List every target: twin or live, and bundled, installed or missing",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, err := a.finder().Components()
			if err != nil {
				return err
			} else if f == formatJSON {
				return writeJSON(cmd.OutOrStdout(), map[string][]nodes.Component{"components": all})
			}
			table := [][]string{{"NAME", "MODE", "STATUS", "PROGRAM"}}
			for _, c := range all {
				table = append(table, []string{c.Name, string(c.Mode), string(c.Status), cmp.Or(c.Path, c.Exec)})
			}
			return writeTable(cmd.OutOrStdout(), table)
		},
	}
	f.register(cmd)
	return cmd
}
