// Package launcher runs a command under a chain. It binds level 1 to this host,
// mints the session's identities, builds the app's sandbox, starts each door in a
// sandbox of its own, and gathers their audit lines.
//
// It knows no door: it starts whatever a manifest's exec names, and the caller hands
// it each door's hook and the [Workspace]. A program that uses it calls
// sandbox.Enter first thing in main.
//
// [Run] needs Linux. Elsewhere it fails, and [Inspect] reports that nothing is held.
package launcher

import (
	"errors"
	"os"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/attempt"
)

// Launch is one command to run.
type Launch struct {
	Host    Host
	Chain   chain.Chain
	Command []string
	// Streams are the command's three standard streams.
	Streams []*os.File
	// StartDoors starts every door before the command, and not at its first use.
	StartDoors bool
	// Outside, if set, has a door serve callers outside any sandbox. The command is then never started.
	Outside *Outside
	// BestEffort launches even if nothing holds some rows.
	BestEffort bool
	// Clipboard lets the command set the terminal's clipboard. It can never read it.
	Clipboard bool
	// Lifted is asked about a hidden path that the host has replaced, which lifts its mask, and again
	// each second. Unless the path may show, the session stops with the hint. If it is nil, none may.
	Lifted func(path string) (mayShow bool, hint string)
	// Inputs are the files that the chain was made from, and Expected the hashes that
	// the person supplied, which vouch for those that an app may have changed.
	Inputs   []policy.Input
	Expected []policy.Hash
	// Identities are the folders of outside identities that the chain was made with. The app must not reach them.
	Identities []string
	// Ready, if set, is called when the sandbox is built, just before the command starts.
	Ready func(*Report)
	// Tell, if set, is given what the person must hear while the command runs.
	Tell func(message string)
	// Learn fills in [Result.Attempts], at a cost to every call that names a file. It allows nothing.
	Learn bool
}

// Result is how a launch ended.
type Result struct {
	Session string
	// Exit is the command's status, 128 plus a signal, or [ExitTimeout].
	Exit                  int
	TimedOut, OutOfMemory bool
	// Shown has the hidden paths that [Launch.Lifted] let show.
	Shown []string
	// Refused has each distinct refusal, up to a hundred.
	Refused []audit.Entry
	// PrivateWrites seemed to land outside the workspace, and did in a private folder. There are up to a hundred.
	PrivateWrites []sandbox.PrivateWrite
	// Tokens is what the calls of a model cost, together.
	Tokens int64
	// KeptBack counts the secrets that a door replaced in what it sent on.
	KeptBack int64
	// Attempts is what the app and its commands tried beyond their grants, if [Launch.Learn] is set.
	Attempts []attempt.Attempt
}

// The statuses that are SHarness's own.
const (
	ExitNotInstalled  = 69
	ExitTimeout       = 124
	ExitRefused       = 125
	ExitNotExecutable = 126
	ExitNotFound      = 127
)

// Error is a failed launch that has a status of its own or a next step. Any
// other error of [Run] means [ExitRefused].
type Error struct {
	Exit int
	Err  error
	Hint string
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// withStatus gives the refusal of a hook or of the workspace its status.
func withStatus(err error) error {
	if refusal, ok := errors.AsType[*policy.Refusal](err); ok && !errors.As(err, new(*Error)) {
		return &Error{Exit: ExitRefused, Err: err, Hint: refusal.Hint}
	}
	return err
}

// StateError refuses a launch whose state cannot be written.
func StateError(err error) error {
	return &Error{Exit: ExitRefused, Err: err, Hint: "set XDG_STATE_HOME to a folder that you can write"}
}
