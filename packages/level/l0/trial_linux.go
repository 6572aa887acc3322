package l0

import (
	"fmt"
	"io"
	"os"

	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// trial runs this program, with args and input, in the app's sandbox and no session, and returns what it wrote.
func trial(r *launcher.Report, args []string, input []byte) ([]byte, error) {
	plan, err := r.TrialPlan()
	if err != nil {
		return nil, err
	}
	stdin, feed, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	go func() {
		_, _ = feed.Write(input) // a program that did not read it all says so
		feed.Close()
	}()
	drain, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer drain.Close()
	said := make(chan []byte, 1)
	go func() {
		text, _ := io.ReadAll(drain) // the caller finds it cut short
		said <- text
	}()
	status, err := runTrial(plan, sandbox.Command{Program: sandbox.Self, Args: append([]string{os.Args[0]}, args...), Files: []*os.File{stdin, stdout, stdout}})
	stdout.Close()
	if err != nil {
		return nil, fmt.Errorf("run this program in the app's sandbox: %w", err)
	} else if status != 0 {
		return nil, fmt.Errorf("this program ended with status %d in the app's sandbox: %s", status, <-said)
	}
	return <-said, nil
}

func runTrial(plan *sandbox.Plan, command sandbox.Command) (status int, err error) {
	box, err := plan.Build(command)
	if err != nil {
		return 0, err
	}
	defer box.Close()
	if err := box.Start(nil); err != nil {
		return 0, err
	}
	exit, err := box.Wait()
	return exit.Code, err
}
