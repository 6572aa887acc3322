package sandbox

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// addServed comes after the masks, which have made the guarded paths read-only.
func (f *files) addServed() {
	f.reindex()
	for _, m := range f.confinement.Mounts {
		if m.Kind == policy.MountGit {
			f.holds[subject{m.Kind, m.Path}] = f.holdGit(m.Path)
		} else if m.Kind == policy.MountReadOnly && slices.Contains(f.host.Guarded, m.Path) {
			f.serveGuarded(m.Path)
		}
	}
}

func (f *files) serveGuarded(written string) {
	p, err := f.paths.Resolve(written)
	rights, _ := f.tree.Shows(p.Real)
	if err == nil && rights.Has(spec.Read) && (p.Mode.IsDir() || p.Mode.IsRegular()) {
		f.tree[p.Real] = spec.Mount{Kind: spec.Bind, Path: p.Real, Source: written, Dir: p.Mode.IsDir(), Rights: rights, Served: true}
	}
}

// holdGit answers for a git row. The sandbox does nothing for it: the launcher's checkpoint does.
func (f *files) holdGit(written string) policy.Hold {
	p, err := f.paths.Resolve(written)
	if err != nil {
		return policy.Hold{HeldBy: "nothing", Barrier: policy.Expectation, Note: err.Error()}
	}
	if rights, _ := f.tree.Shows(p.Real); !rights.Has(spec.Write) {
		return f.traits.Mask
	}
	return policy.Hold{
		HeldBy: "checkpoint", Barrier: policy.Setting,
		Note: "what git would run is set aside a moment after it is written, and a commit can carry anything",
	}
}
