package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/launcher"
)

func (a app) run() *cobra.Command {
	var flags launchFlags
	var file string
	cmd := &cobra.Command{
		Use:   "run --policy FILE [flags] -- COMMAND [ARG...]",
		Short: "Run a command under a policy of any level, or a saved chain",
		RunE: a.onHost(func(_ *cobra.Command, command []string, host launcher.Host) error {
			c, err := flags.loader.load(a, file)
			if err != nil {
				return err
			}
			return flags.launch(launcher.Launch{Host: host, Chain: c, Command: command, Streams: []*os.File{os.Stdin, os.Stdout, os.Stderr}})
		}),
	}
	flags.register(cmd, a.doors)
	cmd.Flags().BoolVar(&flags.guard.UnguardedGit, "unguarded-git", false, unguardedGitUsage)
	cmd.Flags().StringVar(&file, "policy", "", "the policy `FILE`, in JSON or YAML")
	_ = cmd.MarkFlagRequired("policy") // fails only for a flag that does not exist
	return cmd
}
