package rig

import (
	"fmt"
	"strings"
	"testing"
)

// Result is how a command ended. Each check returns it, or ends the test and shows it.
type Result struct {
	Stdout, Stderr string
	// Exit is the status, or 128 plus the signal.
	Exit int

	t    testing.TB
	args []string
}

func (r *Result) String() string {
	return fmt.Sprintf("command: %q\nstatus: %d\nstdout:\n%s\nstderr:\n%s", r.args, r.Exit, r.Stdout, r.Stderr)
}

func (r *Result) check(ok bool, want string) *Result {
	r.t.Helper()
	if !ok {
		r.t.Fatalf("want %s\n%s", want, r)
	}
	return r
}

// OK checks for status 0.
func (r *Result) OK() *Result {
	r.t.Helper()
	return r.Exits(0)
}

// Exits checks the status.
func (r *Result) Exits(status int) *Result {
	r.t.Helper()
	return r.check(r.Exit == status, fmt.Sprint("status ", status))
}

// Fails checks that the command itself failed, so a refused launch does not count.
func (r *Result) Fails() *Result {
	r.t.Helper()
	return r.check(r.Exit != 0 && r.Exit != 125 && r.Exit != wrapperFailed, "the command to start, and fail")
}

// Prints checks that standard output has each text.
func (r *Result) Prints(texts ...string) *Result {
	r.t.Helper()
	for _, text := range texts {
		r.check(strings.Contains(r.Stdout, text), fmt.Sprintf("%q on stdout", text))
	}
	return r
}

// PrintsOnly checks the whole of standard output, but for white space at its ends.
func (r *Result) PrintsOnly(text string) *Result {
	r.t.Helper()
	return r.check(r.Text() == text, fmt.Sprintf("only %q on stdout", text))
}

// Says checks that standard error has each text.
func (r *Result) Says(texts ...string) *Result {
	r.t.Helper()
	for _, text := range texts {
		r.check(strings.Contains(r.Stderr, text), fmt.Sprintf("%q on stderr", text))
	}
	return r
}

// Omits checks that neither stream has any of the texts.
func (r *Result) Omits(texts ...string) *Result {
	r.t.Helper()
	for _, text := range texts {
		r.check(!strings.Contains(r.Stdout, text) && !strings.Contains(r.Stderr, text), fmt.Sprintf("no %q", text))
	}
	return r
}

// Text returns standard output without white space at its ends.
func (r *Result) Text() string { return strings.TrimSpace(r.Stdout) }
