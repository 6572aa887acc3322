package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/launcher/state"
)

func logKeep() *cobra.Command {
	return &cobra.Command{
		Use:       "keep [DAYS|forever]",
		Short:     "Show or set how long the logs of ended sessions are kept",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: []string{state.Forever.String()},
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := audit.StateDir()
			if err != nil {
				return err
			}
			if len(args) == 1 {
				keep, err := state.ParseKeep(args[0])
				if err != nil {
					return frontend.Usagef("%w", err)
				} else if err := state.Dir(dir).SetKeep(keep); err != nil {
					return err
				}
			}
			keep, err := state.Dir(dir).Keep()
			if err != nil {
				return err
			} else if keep == state.Forever {
				fmt.Fprintln(cmd.OutOrStdout(), "logs are kept forever")
			} else {
				fmt.Fprintf(cmd.OutOrStdout(), "logs are kept for %s d, and the latest %d whatever their age\n", keep, state.Latest)
			}
			return nil
		},
	}
}
