// Package launcher runs a command under a chain. It binds level 1 to this host,
// mints the session's identities, builds the app's sandbox, starts each door in a
// sandbox of its own, and gathers their audit lines.
//
// It imports no door: it starts whatever a manifest's exec names. A program that
// uses it calls sandbox.Enter first thing in main.
//
// [Run] needs Linux. Elsewhere it fails, and [Inspect] reports that nothing is held.
package launcher

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/launcher/secret"
	"github.com/sharness-ai/sharness-go/packages/launcher/state"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/attempt"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// Host is the caller's surroundings.
type Host struct {
	Paths hostpath.Resolver
	State state.Dir
	Env   []string
	// Bundled reports whether this binary is also the node with that exec name.
	Bundled func(exec string) bool
	// Bare does without namespaces, and does not try them first.
	Bare bool
	// HomeOf, if set, is the real folder that selects the lasting home, in place of the workspace.
	HomeOf string

	// view is a launch's one view, which outlasts each binding of its chain.
	view *sandbox.View
	// noFUSE says that a mount failed, when a launch binds its chain again.
	noFUSE bool
}

// CurrentHost describes this process's surroundings. It creates nothing.
func CurrentHost(bundled func(exec string) bool) (Host, error) {
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		return Host{}, errors.New("HOME must be set to an absolute path")
	}
	dir, err := os.Getwd()
	if err != nil {
		return Host{}, fmt.Errorf("the working directory is gone: %w", err)
	}
	stateDir, err := audit.StateDir()
	if err != nil {
		return Host{}, err
	}
	h := Host{State: state.Dir(stateDir), Env: os.Environ(), Bundled: bundled}
	h.Paths = hostpath.Resolver{Home: filepath.Clean(home), Dir: dir, Written: h.State.Written}
	return h, nil
}

// Launch is one command to run.
type Launch struct {
	Host    Host
	Chain   chain.Chain
	Command []string
	// Streams are the command's three standard streams.
	Streams []*os.File
	// Secrets are the sources of those secrets that are not in the host's variables.
	Secrets secret.Sources
	// StartDoors starts every door before the command, and not at its first use.
	StartDoors bool
	// Outside, if set, has a door serve callers outside any sandbox. The command is then never started.
	Outside *Outside
	// BestEffort launches even if nothing holds some rows.
	BestEffort bool
	// NoUndo makes no copy of the workspace, but for what holding needs.
	NoUndo bool
	// UnguardedGit holds none of git's settings, hooks and indexes.
	UnguardedGit bool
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
	// Resume names a pending review to go on with, or is "latest".
	Resume string
	// Ready, if set, is called when the sandbox is built, just before the command starts.
	Ready func(*Report)
	// Tell, if set, is given what the person must hear while the command runs.
	Tell func(message string)
	// Progress, if set, is told of slow work on a checkpoint, before the command starts and after it ends.
	Progress func(message string)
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
	// Changed lists the watched files that changed.
	Changed []string
	// Strays are the writes that seemed to land outside the workspace, up to a hundred.
	Strays []Stray
	// Tokens is what the calls of a model cost, together.
	Tokens int64
	// KeptBack counts the secrets for which the model's provider got stand-ins.
	KeptBack int64
	// Attempts is what the app and its commands tried beyond their grants, if [Launch.Learn] is set.
	Attempts []attempt.Attempt
	// Review is set if the policy has a review row.
	Review *Pending
	// Work is set if the run had a checkpoint, and has been settled.
	Work *Work
}

// Work is what a run did to its workspace.
type Work struct {
	// Files counts the paths that changed outside any git folder, and InGit the others.
	Files, InGit int
	// Held has the paths whose changes were set aside.
	Held []string
}

// Gaps is what a checkpoint does not cover: files that only a hard link keeps, files
// that nothing does, and folders that could not be listed.
type Gaps struct{ Linked, Unsaved, Unread []string }

// Stray is something written in a private folder. Path is where it seemed to be,
// and Kept where it is on the host, or "" if it is gone.
type Stray struct{ Path, Kept string }

// Pending is what a run left to review. If that is nothing, it has no name.
type Pending struct {
	Name string
	// Changes counts the paths, and Careful those that the host would execute.
	Changes, Careful int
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

// StateError refuses a launch whose state cannot be written.
func StateError(err error) error {
	return &Error{Exit: ExitRefused, Err: err, Hint: "set XDG_STATE_HOME to a folder that you can write"}
}
