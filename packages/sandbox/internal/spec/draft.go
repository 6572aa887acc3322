package spec

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/hostfs"
)

// Draft is a confinement whose rows have been resolved on the host. A back end completes its Spec.
type Draft struct {
	Spec *Spec
	Tree Tree
	// Paths distrusts the links in what this launch, or an earlier one, can write.
	Paths hostpath.Resolver
	// State and Workspace are real paths. Workspace may be "".
	State, Workspace string
	// ServedRoot, if set, is the folder whose contents a door serves, as the document writes it.
	ServedRoot string
	// Planned has the real paths of files that are missing now, and will exist when the sandbox is built.
	Planned []string
}

// Settle drops from the tree what a mask covers or what has no place, and returns
// the rest, each folder before what is beneath it.
func (d *Draft) Settle() (mounts []Mount) {
	for _, p := range d.Tree.Paths() {
		m := d.Tree[p]
		outer, nested := d.Tree.Enclosing(p)
		m.Create = !nested || outer.Kind != Bind
		switch {
		case nested && (outer.Kind == Mask && !outer.Passable || outer.Kind == Link):
			delete(d.Tree, p)
		case !m.Create && m.Kind != Bind && (m.Kind == Link || !hostfs.Exists(p) && !slices.Contains(d.Planned, p)):
			delete(d.Tree, p) // the host's own link is there, or there is no place to mount on
		default:
			mounts = append(mounts, m)
		}
	}
	if home := d.Tree[d.Spec.Home]; home.Kind != Home && home.Kind != Scratch {
		d.Spec.Home = "" // a grant or a mask took its place
	}
	return mounts
}

// Traits are what a back end can hold on one host, and the words that reports use for it.
type Traits struct {
	// NoMasks says why nothing can be taken away inside a writable folder. It is "" if something can.
	NoMasks string
	// NoReview says why writes cannot be kept aside for review. It is "" if they can.
	NoReview string
	// SearchReveals says that a folder which can be searched must be hidden, even if it cannot be listed.
	SearchReveals bool
	// PinsSiblings says that beside a hidden path, a file that the host replaces can no longer be read.
	PinsSiblings bool
	// OutlivesSupervisor says that the command's processes go on if their supervisor is killed.
	OutlivesSupervisor bool

	// Grant holds a grant, and Mask what is taken away outside the writable folders.
	Grant, Mask policy.Hold
	// Port holds a connect row, Publish a publish row, and Tasks a cap on processes that no cgroup holds.
	Port, Publish, Tasks policy.Hold
	// Weaknesses name what stays open.
	Weaknesses []string
}
