package sandbox

import (
	"os"

	"github.com/sharness-ai/sharness-go/packages/sandbox/attempt"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spawn"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// Self is the [Command.Program] that runs this very binary, even if its file
// has been replaced since it started.
const Self = spec.SelfExe

// Command is what runs in a sandbox.
type Command struct {
	// Program is a path, or a name on the sandbox's own PATH.
	Program string
	// Args starts with the program's own name.
	Args []string
	// Dir, if set, is the working directory inside, in place of the plan's.
	Dir string
	// Env is added to what the document lets through.
	Env []string
	// Amend, if set, is shown the environment and returns more for it, as when a
	// value holds the session folder's path.
	Amend func(getenv func(name string) string) []string
	// Files are the three standard streams, then any that only an Alone command gets.
	Files []*os.File
	// Alone runs the command as pid 1, with no supervisor and no terminal. It
	// suits a node, which starts no other process. Without namespaces it still has a supervisor.
	Alone bool
	// UID, unless it is 0, is the user that an Alone command runs as. Only root can
	// set it, and only with namespaces.
	UID int
	// Init, if set, is what [StartInit] returned for this command and its plan's confinement.
	// The first build takes it over.
	Init *Init
	// Clipboard lets the command set the clipboard of the caller's terminal. It can never read it.
	Clipboard bool
	// Observe, if set, is given what the command tried beyond its grants, once it has
	// ended. It is not for an Alone command.
	Observe func([]attempt.Attempt)
}

// Init is the first process of a sandbox with namespaces, waiting for its plan. A nil one has no process.
type Init struct{ child *spawn.Process }

func (i *Init) take() (child *spawn.Process) {
	if i != nil {
		child, i.child = i.child, nil
	}
	return child
}

// Close ends the process, unless a sandbox has taken it over.
func (i *Init) Close() {
	if child := i.take(); child != nil {
		child.Close()
	}
}

// NoCommand is for a sandbox that is never started.
func NoCommand() Command {
	return Command{Files: []*os.File{os.Stderr, os.Stderr, os.Stderr}, Alone: true}
}
