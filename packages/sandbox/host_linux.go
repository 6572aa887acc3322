package sandbox

import (
	"golang.org/x/sys/unix"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/stage"
)

// Enter builds the sandbox that this process was started for, and exits. In any
// other process it returns at once.
func Enter() { stage.Enter() }

// Host is what a symbolic document is bound to.
type Host struct {
	Paths hostpath.Resolver
	// State is SHarness's own folder, as a real path. No grant reveals it.
	State string
	// Homes is the folder in State that holds the lasting private homes.
	Homes string
	// ID names the document. With the workspace it selects a lasting home.
	ID string
	// HomeOf, if set, is the real folder that takes the workspace's place in that.
	HomeOf string
	// SpareHome selects the home that stands beside that one; see [ErrHomeInUse].
	SpareHome bool
	// Env is the caller's environment, which the document picks from.
	Env []string
	// Serving says which mounts a door will answer for.
	Serving Serving
	// ABI is the version of Landlock to use: [LandlockABI] or lower.
	ABI int
	// Bare does without namespaces, for a host that gives [ErrNoNamespaces].
	Bare bool
	// View, if set, is what every sandbox sees in place of the folders under review.
	View *View
}

// LandlockABI returns the kernel's version of Landlock, or 0 if it has none.
func LandlockABI() int {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	return abi
}

// Kernel returns the kernel's name, release and architecture.
func Kernel() string {
	var name unix.Utsname
	_ = unix.Uname(&name) // fails only for a bad pointer
	return unix.ByteSliceToString(name.Sysname[:]) + " " + unix.ByteSliceToString(name.Release[:]) + " " + unix.ByteSliceToString(name.Machine[:])
}
