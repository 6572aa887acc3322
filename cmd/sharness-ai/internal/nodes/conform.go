package nodes

import (
	"context"
	"fmt"
	"io"
	"os/exec"

	"github.com/sharness-ai/sharness-go/packages/door/conformance"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Suite returns a door's vectors and the hash of its contract, from the first of
// its targets that is installed.
func (f Finder) Suite(ctx context.Context, vocabulary string) (conformance.Suite, policy.Hash, error) {
	installed, err := f.Installed(vocabulary)
	if err != nil {
		return conformance.Suite{}, "", err
	} else if len(installed) == 0 || vocabulary == "" {
		return conformance.Suite{}, "", fmt.Errorf("no installed door has vectors for %q", vocabulary)
	}
	text, err := installed[0].Output(ctx, "vectors")
	if err != nil {
		return conformance.Suite{}, "", err
	}
	suite, err := conformance.Parse(text)
	return suite, installed[0].Accepts, err
}

// Conform starts a program and runs the vectors of the door that it says it is.
// One that cannot be run gets a report with a single, inconclusive result.
func (f Finder) Conform(ctx context.Context, name string, command func() *exec.Cmd, stderr io.Writer) conformance.Report {
	report, err := f.conform(ctx, conformance.Program{Command: command, Stderr: stderr})
	if err != nil {
		return conformance.Report{Node: name, Results: []conformance.Result{{Name: "it starts", Outcome: conformance.Inconclusive, Reason: err.Error()}}}
	}
	return report
}

func (f Finder) conform(ctx context.Context, program conformance.Program) (conformance.Report, error) {
	hello, err := program.Hello(ctx)
	if err != nil {
		return conformance.Report{}, err
	}
	suite, accepts, err := f.Suite(ctx, policy.RoleOf(hello.Door))
	if err != nil {
		return conformance.Report{}, err
	}
	return program.Run(ctx, suite, accepts)
}
