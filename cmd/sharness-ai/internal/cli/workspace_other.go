//go:build !linux

package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/workspace/launch"
)

func needsLinux(what, use, short string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error { return errors.New(what + " need Linux") },
	}
}

func (app) review() *cobra.Command {
	return needsLinux("reviews", "review", "List, read, apply or discard what runs under --review wrote")
}

func (app) changes() *cobra.Command {
	return needsLinux("checkpoints", "changes", "Show what a run changed")
}
func (app) undo() *cobra.Command {
	return needsLinux("checkpoints", "undo", "Put back what a run changed")
}
func (app) accept() *cobra.Command {
	return needsLinux("checkpoints", "accept", "Take a run's held changes")
}
func (app) settleKilled() {}

func remindHeld(io.Writer, launcher.Host, string)   {}
func offerHeld(launcher.Host, string, *launch.Work) {}
