package sandbox

import (
	"os"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spawn"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// Backend is one way of holding a confinement. [Bind] resolves the document's paths
// in the same way for all, and the back end decides what the kernel is told.
// Linux has two, and [Host.Bare] chooses. Other systems have none.
type Backend interface {
	// Traits says what it can hold on one version of Landlock, and in which words.
	Traits(abi int) spec.Traits
	// Complete fills in the draft's spec. It returns the result of [spec.Draft.Settle], whether it mounts those or not.
	Complete(*spec.Draft) ([]spec.Mount, error)

	// Rights returns what the kernel will allow on a real path of the host.
	Rights(s *spec.Spec, path string) spec.Rights
	// Follows reports whether the host's symbolic link at a real path is there inside.
	Follows(s *spec.Spec, link string) bool
	// Share adds a grant to a complete spec, and returns its path inside.
	Share(s *spec.Spec, m spec.Mount) string
	// Redirect changes the variables that name a folder which is elsewhere inside.
	Redirect(s *spec.Spec, env map[string]string)

	// Adapt takes from a spec's command the options that the back end lacks.
	Adapt(*spec.Spec)
	// Spawn starts the process that builds the sandbox. It waits for its spec.
	Spawn(s *spec.Spec, files []*os.File) (*spawn.Process, error)
	// Kill ends every process of the sandbox.
	Kill(*spawn.Process)
	// ClearUp is called if the spawned process was killed before it could clear up itself.
	ClearUp(*spec.Spec)
}
