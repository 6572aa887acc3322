package sandbox

import (
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// Layout is a plan's root, for another enforcer to build.
type Layout struct {
	// Places are in order: a folder comes before what is beneath it.
	Places []Place
	// Dir is the working directory.
	Dir string
}

// Place is one real path of a [Layout].
type Place struct {
	// Kind is bind, scratch (the private home too), proc, dev, hide or [PlaceLink].
	Kind policy.MountKind
	Path string
	// Target is where a link leads.
	Target string
	Dir    bool
	// The rights include those of the grants above.
	Read, Write, Exec, Connect, Device bool
}

// PlaceLink is the kind of a symbolic link that leads to a grant.
const PlaceLink policy.MountKind = "link"

var placeKinds = map[spec.Kind]policy.MountKind{
	spec.Bind: policy.MountBind, spec.Scratch: policy.MountScratch, spec.Home: policy.MountScratch,
	spec.Proc: policy.MountProc, spec.Dev: policy.MountDev, spec.Mask: policy.MountHide, spec.Link: PlaceLink,
}

// Layout returns the plan's root, without what only a launch can make: the
// session folder, generated files, pinned links and the masks for other worktrees.
func (p *Plan) Layout() Layout {
	l := Layout{Dir: p.spec.Dir}
	for _, m := range p.places {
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
