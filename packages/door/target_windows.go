package door

import (
	"os"
	"os/exec"
	"os/signal"
)

// replaceProcess waits for the program, since Windows has no exec. The console
// sends an interrupt to both processes.
func replaceProcess(program string, args []string) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	os.Exit(cmd.ProcessState.ExitCode())
	return nil
}
