//go:build !linux

package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/workspace/launch"
)

func needsLinux(use, short string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error { return errors.New("checkpoints need Linux") },
	}
}

func (app) changes() *cobra.Command { return needsLinux("changes", "Show what a run changed") }
func (app) undo() *cobra.Command    { return needsLinux("undo", "Put back what a run changed") }
func (app) accept() *cobra.Command  { return needsLinux("accept", "Take a run's held changes") }
func (app) settleKilled()           {}

func remindHeld(io.Writer, launcher.Host, string)   {}
func offerHeld(launcher.Host, string, *launch.Work) {}
