package sandbox

import (
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

var placeKinds = map[spec.Kind]policy.MountKind{
	spec.Bind: policy.MountBind, spec.Scratch: policy.MountScratch, spec.Home: policy.MountScratch,
	spec.Proc: policy.MountProc, spec.Dev: policy.MountDev, spec.Mask: policy.MountHide, spec.Link: PlaceLink,
}

// Layout returns the plan's root, without what only a launch can make: the
// session folder, generated files, pinned links and the masks for other worktrees.
func (p *Plan) Layout() Layout {
	l := Layout{Dir: p.spec.Dir}
	for _, m := range p.spec.Mounts {
		kind, ok := placeKinds[m.Kind]
		if !ok || m.Kind == spec.Bind && m.Source != m.Path || m.Kind == spec.Mask && m.Create {
			continue
		}
		place := Place{
			Kind: kind, Path: m.Path, Dir: m.Dir,
			Read: m.Rights.Has(spec.Read), Write: m.Rights.Has(spec.Write), Exec: m.Rights.Has(spec.Exec),
			Connect: m.Rights.Has(spec.Connect), Device: m.Rights.Has(spec.Device),
		}
		if m.Kind == spec.Link {
			place.Target = m.Source
		}
		l.Places = append(l.Places, place)
	}
	return l
}
