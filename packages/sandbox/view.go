package sandbox

import (
	"sync"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spawn"
)

// Overlay is one folder of a [View]. All three are real paths.
type Overlay struct {
	// Folder is shown, and never written.
	Folder string
	// Upper takes the changes, in overlayfs's format with user.overlay attributes.
	// Work is overlayfs's own, on the same file system.
	Upper, Work string
}

// View is a copy-on-write view of some folders, shared by every sandbox whose
// [Host] has it. Two mounts of the same layers would not see each other's changes,
// so one process, the overlay holder, mounts each once and hands out copies of the mount.
//
// No sandbox can be built on the zero value before [View.Open].
type View struct {
	mu      sync.Mutex // guards the rest, and each exchange with the holder
	opened  bool
	holder  *spawn.Process
	folders []string
}
