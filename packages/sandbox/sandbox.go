package sandbox

import (
	"os"
	"syscall"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/thaw"
)

// Sandbox is a built sandbox.
type Sandbox struct {
	Process
	// Listeners are the document's. They stay the sandbox's to close.
	Listeners []Listener
	// MountPoints are those that the sandbox has in a shared home.
	MountPoints []MountPoint
}

// Process is the command of a built sandbox. Start and Close must not be called while Wait runs.
type Process interface {
	// Start puts files in the session folder and runs the command. If the command
	// itself is at fault, the error is an [*ExecError].
	Start(sessionFiles map[string][]byte) error
	// Wait returns when the command and everything it started have ended. When a
	// command with a terminal is suspended, the calling process is suspended with it.
	Wait() (Exit, error)
	// Signal sends a signal to a command that has a supervisor. SIGTSTP suspends
	// the calling process with it.
	Signal(syscall.Signal)
	// Kill ends every process of the sandbox.
	Kill()
	// Close ends whatever still runs, restores the terminal and frees everything.
	Close()

	// Freezer moves an Alone command to a cgroup of its own, beneath the caller's. A frozen one can still be killed.
	Freezer() (thaw.Freezer, error)

	// Alert gets the person's attention without touching the screen, if the command has
	// taken over its terminal. Otherwise it does nothing, and reports false.
	Alert(text string) bool
	// EndAlert takes down what Alert put up.
	EndAlert()
	// Interject calls speak, which writes to the caller's terminal, when nothing that the command
	// has written can conceal that. Once the command has ended, this is not needed.
	Interject(speak func())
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

// Exit is how a command ended.
type Exit struct {
	// Code is the command's status, or 128 plus the signal that ended it.
	Code int
	// OutOfMemory says that a process was killed at the memory cap.
	OutOfMemory bool
	// Unsupervised says that the command's supervisor ended first, and Code is then the supervisor's.
	Unsupervised bool
	// PrivateWrites are what the command wrote where it seemed to be outside its workspace.
	PrivateWrites []PrivateWrite
}

// PrivateWrite is something that a command wrote in a private folder, at a path that reads
// as one of the host's.
type PrivateWrite struct {
	// Path is where it seemed to be.
	Path string
	// Kept is where it is on the host, or "" if it ended with the sandbox.
	Kept string
}
