package sandbox

import (
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/bare"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/namespace"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/stage"
)

// Enter builds the sandbox that this process was started for, and exits. In any
// other process it returns at once, and in a bundled door with its filter installed.
func Enter() {
	restrictBundled()
	stage.Enter(map[string]stage.Main{
		namespace.InitName:          namespace.Init,
		namespace.OverlayHolderName: namespace.HoldOverlays,
		bare.SupervisorName:         bare.Supervise,
	})
}

func (h Host) backend() Backend {
	if h.Bare {
		return bare.Backend{}
	}
	return namespace.Backend{}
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
