package launcher

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// Trial runs this program, with args and input, in the app's sandbox alone, and
// returns what it wrote. Unlike [Run] it leaves no trace: there is no session, no
// door, no published port and no cap, and the home is a temporary one.
func (r *Report) Trial(args []string, input []byte) ([]byte, error) {
	plan, err := r.trialPlan()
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

func (r *Report) trialPlan() (*sandbox.Plan, error) {
	app, host := r.mechanisms.Processes[0], r.host
	// A trial runs none of the app's code, and a view allows just what the real folder does.
	app.Mounts, host.View = slices.DeleteFunc(slices.Clone(app.Mounts), func(m policy.Mount) bool { return m.Kind == policy.MountReview }), nil
	app.Network.Listeners, app.Network.Publish, app.Limits = nil, nil, policy.Limits{}
	if app.Home != nil {
		app.Home = &policy.Home{Name: policy.HomeTemporary}
	}
	env, err := r.scrub(host.Env)
	if err != nil {
		return nil, err
	}
	host.Env = env
	return sandbox.Bind(app, host)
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
