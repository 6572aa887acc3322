// Package hook is how a door does its part of a launch. A [Hook] runs in the
// launcher, outside any sandbox, so it is trusted code.
//
// For each door of the manifest whose vocabulary has a hook, the launcher calls:
//
//	Hook.Attach            before anything is bound
//	Door.Bind              once the app's sandbox is bound, and before the door's own
//	ReviewChecker          if the launch has folders under review
//	Door.Hold, AppHolder   for each row of a report
//
// None of those may change the host, since `policy check` calls them too. A launch goes on with:
//
//	SecretKeeper           first; if it runs a program, all from Bind on is called again
//	Preparer               before the workspace's checkpoint
//	Acquirer               after it, and before any sandbox is built
//	Supplier               as the app's sandbox, or a command's, is built
//	Configurer, Opener     before the door's process starts, and once it has answered its hello
//	Closer                 when every process has ended, or the launch has failed
//
// An error from any of them refuses the launch. A [*policy.Refusal] adds a hint.
package hook

import (
	"context"
	"os"

	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Hook is one vocabulary's part of the launcher.
type Hook interface {
	// Attach takes up one door, which may be on another machine. The session has no sandboxes yet.
	Attach(*Session, *Node) Door
}

// AbsenceChecker is a [Hook] that is also asked when a launch has none of its doors.
type AbsenceChecker interface {
	CheckAbsent(*Session) error
}

// Door is a hook at work on one door.
type Door interface {
	// Bind checks the door against the app's sandboxes, and fills in its [Node].
	Bind() error
	// Hold says what holds one of the door's rows, as the manifest writes it. usual is the
	// launcher's own answer. A row that [Unheld] answers for stops the launch.
	Hold(row policy.Row, usual policy.Hold) policy.Hold
	// Uncovered says what the door leaves open about a row, even where it holds it in full.
	Uncovered(policy.Row) string
}

// Unheld is the hold of a row that nothing holds.
func Unheld(why string) policy.Hold {
	return policy.Hold{HeldBy: "nothing", Barrier: policy.Expectation, Note: why}
}

// Node is one door of a launch. Its hook sets the fields after Bundled.
type Node struct {
	// Written is the door as the manifest has it.
	Written policy.Door
	// Bundled says that the door's program is the launcher's own binary.
	Bundled bool

	// Mounts has paths, as written, that the door can serve as FUSE mounts. It is read after Attach.
	Mounts []string
	// Creates has the missing files that Acquire makes, so that hide rows mask them. It is
	// read after Attach for the app's sandboxes, and after Bind for the doors'.
	Creates []string

	// Door is what the process is given. It starts as Written, and Bind puts in real paths.
	Door  policy.Door
	Start Start
	// Frozen asks that the process be frozen while it has no connection.
	Frozen bool
	// Replaceable has real paths that the host may replace, lifting their masks, while the session goes on.
	Replaceable []string
	// Warnings are printed at the start of a launch, and by `policy check`.
	Warnings []string
	// Unheld, if set, is reported in place of the list of the door's unheld rows.
	Unheld []string
}

// Start says when a door's process starts.
type Start int

// A door that is remote or not bundled starts no later than WithSession.
const (
	AtFirstUse  Start = iota
	WithSession       // before the app, so that its refusal stops the launch
	First             // before the doors that start with the session, which may call it
)

// AppHolder is a [Door] that changes how some of the app's own rows are held.
type AppHolder interface {
	HoldApp(policy.Row) (_ policy.Hold, ok bool)
}

// ReviewChecker is a [Door] that works on the real files, even while the app has a copy-on-write view.
type ReviewChecker interface {
	// CheckReview is given the real folders under review.
	CheckReview(folders []string) (warning string, _ error)
}

// Preparer is a [Door] that makes something for the launch, outside the app's folders.
type Preparer interface {
	Prepare() error
}

// SecretKeeper is a [Door] that keeps values from the sandboxes.
type SecretKeeper interface {
	// Gather gets them. It reports whether it ran a program, which may have changed the host's files.
	Gather() (ranProgram bool, _ error)
	// Scrub returns the caller's environment without them. It may be called with no Gather.
	Scrub(env []string) ([]string, error)
	// StandIns returns a new map with the text that the app holds in place of each, by name.
	StandIns() map[string]string
}

// Acquirer is a [Door] that makes or locks files which the checkpoint must not see.
type Acquirer interface {
	Acquire() error
}

// Supplier is a [Door] that adds variables, and files of the session folder, to a sandbox.
type Supplier interface {
	// Supply is called for the app first, and for commands perhaps several at once.
	// getenv gives the sandbox's variables as they would otherwise be.
	Supply(c policy.Confinement, getenv func(string) string) (env []string, files map[string][]byte)
}

// Configurer is a [Door] whose process needs more than its rows.
type Configurer interface {
	// Configure returns the vocabulary's own keys of the configuration. The files
	// become the process's descriptors from [FirstFile] on, and the launcher closes them.
	Configure() (startup.Extra, []*os.File, error)
}

// FirstFile is the first descriptor after those of the start-up protocol.
const FirstFile = 4

// Opener is a [Door] with work to do once its process runs, before another door can call it.
type Opener interface {
	// Open may call the process through edge, as the launcher. ctx ends with the
	// session, and frozen says whether the host can do what [Node.Frozen] asks. stop, unless
	// it is nil, is called when the process has ended or is about to be told to.
	Open(ctx context.Context, edge *wire.Client, frozen bool) (stop func(), _ error)
}

// Closer is a [Door] that has something to release. Any earlier step may have been skipped.
type Closer interface {
	Close()
}
