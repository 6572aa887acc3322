package sandbox

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/beneath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/cgroup"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/terminal"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// Sandbox is a built sandbox. Only Signal and Kill may be called while Wait runs.
type Sandbox struct {
	*pid1
	plan       *Plan
	command    Command
	isTerminal [3]bool
	cgroups    *cgroup.Set
	listeners  []Listener
	relay      *terminal.Relay
	bare       *spec.Bare
	// covers and sealed are its mount points in a shared home.
	covers []Cover
	sealed []int
}

// Listener is a socket inside the sandbox, for a door to serve.
//
// Without namespaces a TCP listener is a SOCK_SEQPACKET socket. Each message on it
// is the address that the command connected to, as text, with the connection.
type Listener struct {
	policy.Listener
	Socket *os.File
	// Mount is set if Socket is not a socket, but the FUSE device of a mount.
	Mount *ServedMount
}

// ExecError says that the sandbox was built but its command could not be run.
type ExecError struct {
	Program string
	Err     error
}

func (e *ExecError) Error() string { return fmt.Sprintf("%q cannot be run: %v", e.Program, e.Err) }
func (e *ExecError) Unwrap() error { return e.Err }

// Exit is how a command ended.
type Exit struct {
	// Code is the command's status, or 128 plus the signal that ended it.
	Code int
	// OutOfMemory says that a process was killed at the memory cap.
	OutOfMemory bool
	// Unsupervised says that the command's supervisor ended first, and Code is then the supervisor's.
	Unsupervised bool
	// Strays are what the command wrote where it seemed to be outside its workspace.
	Strays []Stray
}

// Listeners returns the document's listeners. They stay the sandbox's to close.
func (b *Sandbox) Listeners() []Listener { return b.listeners }

// Start puts files in the session folder and runs the command. If the command
// itself is at fault, the error is an [*ExecError].
func (b *Sandbox) Start(sessionFiles map[string][]byte) error {
	if b.relay != nil {
		b.relay.Start()
	}
	_ = b.conn.Send(wire.Message{Kind: wire.Start, Files: sessionFiles}) // the answer has the cause
	_, err := b.expect(wire.Started)
	return err
}

// Signal sends a signal to a command that has a supervisor. SIGTSTP suspends
// the calling process with it.
func (b *Sandbox) Signal(sig syscall.Signal) {
	_ = b.conn.Send(wire.Message{Kind: wire.Signal, Number: int(sig)}) // fails only once it has ended
	if sig == syscall.SIGTSTP && b.relay == nil {
		terminal.Stop()
		_ = b.conn.Send(wire.Message{Kind: wire.Continue})
	}
}

// Kill ends every process of the sandbox.
func (b *Sandbox) Kill() { b.kill() }

// Wait returns when the command and everything it started have ended. When a
// command with a terminal is suspended, the calling process is suspended with it.
func (b *Sandbox) Wait() (Exit, error) {
	for {
		switch m, _, err := b.conn.Receive(); {
		case err != nil: // pid 1 was the command, or was killed
			status := b.status()
			if status == nil {
				return Exit{}, errors.New("the sandbox's exit status was lost")
			}
			if b.relay != nil && b.bare != nil {
				b.relay.Abandon()
			}
			exit := b.exit(*status)
			exit.Unsupervised = !b.command.Alone || b.bare != nil
			return exit, nil
		case m.Kind == wire.Exited:
			if b.command.Observe != nil {
				b.command.Observe(m.Attempts)
			}
			exit := b.exit(syscall.WaitStatus(m.Number))
			exit.Strays = b.plan.strays(m.Strays)
			return exit, nil
		case m.Kind != wire.Stopped:
			return Exit{}, errors.New(m.Text)
		case b.relay != nil:
			b.relay.Suspend()
			_ = b.conn.Send(wire.Message{Kind: wire.Continue})
		}
	}
}

func (b *Sandbox) exit(status syscall.WaitStatus) Exit {
	if b.relay != nil {
		b.relay.Close()
	}
	exit := Exit{Code: status.ExitStatus(), OutOfMemory: b.cgroups.OutOfMemory()}
	if status.Signaled() {
		exit.Code = 128 + int(status.Signal())
	}
	return exit
}

// Close ends whatever still runs, restores the terminal and frees everything.
func (b *Sandbox) Close() {
	if b.pid1 != nil {
		b.close()
		if status := b.status(); b.bare != nil && status != nil && !status.Exited() { // killed before it could clear up
			beneath.RemoveAll(b.bare.Folder)
		}
	}
	b.releaseMountPoints()
	if b.relay != nil {
		b.relay.Close()
	}
	for _, l := range b.listeners {
		l.Socket.Close()
	}
	if b.cgroups != nil {
		b.cgroups.Remove()
	}
}

func (b *Sandbox) attachTerminal(master int) (err error) {
	var streams [3]*os.File
	for i, isTerminal := range b.isTerminal {
		if isTerminal {
			streams[i] = b.command.Files[i]
		}
	}
	b.relay, err = terminal.New(master, streams, b.command.Clipboard)
	return err
}
