package sandbox

import (
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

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
	// Planned has files that the caller makes before [Plan.Build]. Grants and hide rows take each as existing.
	Planned []string
	// Guarded has the read-only mounts that become FUSE mounts, as the document writes them. The
	// caller must then answer each [Listener] that has a Mount, or close it.
	Guarded []string
	// ABI is the version of Landlock to use: [LandlockABI] or lower.
	ABI int
	// Bare chooses the back end without namespaces, for a host that gives [ErrNoNamespaces].
	Bare bool
	// BundledDoor narrows the plan for a door that is part of this binary, and so runs as [Self]. It can start
	// no program, trace no process, and read of /etc only what resolves names and verifies certificates.
	BundledDoor bool
	// View, if set, is what every sandbox sees in place of the folders under review.
	View *View
}

// Weaknesses names what this host leaves open that a newer one, or one with
// namespaces, would close.
func (h Host) Weaknesses() (open []string) {
	if h.ABI < spec.ABIRefer {
		open = append(open, "Landlock ABI 1 refuses every rename between folders, so some tools fail; Linux 5.19 mends that")
	}
	if backend := h.backend(); backend != nil {
		open = append(open, backend.Traits(h.ABI).Weaknesses...)
	}
	return open
}
