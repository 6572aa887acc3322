package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/door/remote"
)

func (a app) relay() *cobra.Command {
	var config, session string
	cmd := &cobra.Command{
		Use:   "relay --config FILE --session DIR",
		Short: "Show doors on other machines to an app that has no launcher, as in a Pod",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			server, err := remote.ReadServerConfig(config)
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			faces := map[string]remote.PlainFace{}
			for _, d := range a.doors {
				if d.Face.Face != "" {
					faces[d.Name()] = d.Face
				}
			}
			return remote.Relay(ctx, server, faces, session, cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&config, "config", "", "the manifest's hash, doors and edges, in a JSON or YAML `FILE`")
	cmd.Flags().StringVar(&session, "session", "", "the `DIR` that becomes the app's session folder")
	_ = cmd.MarkFlagRequired("config") // these fail only for a flag that does not exist
	_ = cmd.MarkFlagRequired("session")
	return cmd
}
