//go:build !linux

package l0

import (
	"errors"
	"io"
	"runtime"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/launcher"
)

var errNeedsLinux = errors.New("containing a command needs Linux, and this is " + runtime.GOOS)

// Hello fails on this system.
func Hello(launcher.Host, string, []string) (Measurement, error) { return Measurement{}, errNeedsLinux }

// Attempt fails on this system.
func Attempt(string, io.Writer) error { return errNeedsLinux }

// Doctor says that this system holds nothing.
func Doctor(launcher.Host) []Check {
	return []Check{{Name: "system", Status: Failed, Detail: errNeedsLinux.Error(), Fix: "use a Linux virtual machine or WSL 2; the policy verbs and twins work here"}}
}

// HelloPolicy needs Linux.
func HelloPolicy(launcher.Host, chain.Chain, []string) (Measurement, error) {
	return Measurement{}, errNeedsLinux
}

// Probe needs Linux.
func Probe(launcher.Host, chain.Chain, []string) (Survey, error) { return Survey{}, errNeedsLinux }

// AttemptProbe needs Linux.
func AttemptProbe(io.Reader, io.Writer) error { return errNeedsLinux }
