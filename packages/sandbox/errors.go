package sandbox

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

var (
	// ErrUnsupported is the error of [Bind] on a system that has no back end.
	ErrUnsupported = errors.New("containing a command needs Linux, and this is " + runtime.GOOS)
	// ErrNoNamespaces is wrapped by the errors of [StartInit] and [Plan.Build] when the host refuses
	// user namespaces, or something that a sandbox must do in them.
	ErrNoNamespaces = spec.ErrNoNamespaces
	// ErrNoFUSE is wrapped by the errors of [TryMount] and [Plan.Build] when the host
	// gives this user no FUSE mounts.
	ErrNoFUSE = spec.ErrNoFUSE
	// ErrHomeInUse is the error of [Plan.Build] when a sandbox of the other mode has the lasting home.
	// Where one needs a mount point the other needs a link. Bind again with [Host.SpareHome].
	ErrHomeInUse = spec.ErrHomeInUse
)

// ExecError says that the sandbox was built but its command could not be run.
type ExecError struct {
	Program string
	Err     error
}

func (e *ExecError) Error() string { return fmt.Sprintf("%q cannot be run: %v", e.Program, e.Err) }
func (e *ExecError) Unwrap() error { return e.Err }
