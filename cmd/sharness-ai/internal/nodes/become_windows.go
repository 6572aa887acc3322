package nodes

import (
	"context"
	"os"
	"os/signal"
)

// Become runs the node's program and exits with its status, since Windows has no
// exec. It returns only if the program cannot start.
func (n Node) Become(args ...string) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // the console interrupts the node too
	cmd := n.Command(context.Background(), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	os.Exit(cmd.ProcessState.ExitCode())
	return nil
}
