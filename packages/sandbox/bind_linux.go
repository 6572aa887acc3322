package sandbox

import (
	"errors"
	"fmt"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// Bind works out how this host will hold a confinement. It changes nothing.
func Bind(c policy.Confinement, h Host) (*Plan, error) {
	if h.ABI < 1 {
		return nil, errors.New("this kernel has no Landlock; it needs Linux 5.13 or later, with landlock in its lsm= boot option")
	}
	p := &Plan{
		host: h, confinement: c, backend: h.backend(), traits: h.backend().Traits(h.ABI),
		tree: spec.Tree{}, holds: map[subject]policy.Hold{},
		spec: spec.Spec{Network: c.Network, HasProc: hasProc(c), Filters: c.Seccomp, ABI: h.ABI, ScratchMB: min(c.Limits.MemoryMB, maxMemoryMB)},
	}
	if err := p.bindWorkspace(); err != nil {
		return nil, err
	}
	if err := p.bindFiles(); err != nil {
		return nil, err
	}
	p.bindPorts()
	p.bindLimits()
	return p, nil
}

func (p *Plan) bindFiles() (err error) {
	f := files{Plan: p, paths: p.host.Paths}
	for _, file := range p.host.Planned {
		at, _ := f.paths.Resolve(file) // where it will be
		f.planned = append(f.planned, at.Real)
	}
	for _, step := range []func() error{f.findWritable, f.addPrivate, f.addGrants, f.addTexts, f.addReviews, f.addMasks, f.hideUnusedEtc} {
		if err := step(); err != nil {
			return err
		}
	}
	f.addLinks()
	f.addServed()
	draft := spec.Draft{Spec: &p.spec, Tree: p.tree, Paths: f.paths, State: p.host.State, Workspace: p.workspace, Planned: f.planned}
	if door := p.confinement.Door; door != nil && len(door.Needs) > 0 {
		draft.ServedRoot = door.Root
	}
	p.places, err = p.backend.Complete(&draft)
	if err != nil {
		return err
	}
	if home := p.tree[p.spec.Home]; home.Kind == spec.Home {
		p.home = home.Source
	}
	p.spec.Dir = f.workingDirectory()
	return nil
}

func (p *Plan) bindPorts() {
	if p.spec.Network.Kind != policy.NetnsPorts {
		return
	}
	for _, port := range p.spec.Network.ConnectTCP {
		row := policy.PortRow(policy.OpConnect, port)
		s := subject{policy.MountBind, row.Resource}
		if p.host.ABI < spec.ABIPorts {
			p.cannotHold(s, row.String(), fmt.Sprintf("the port rule needs Landlock ABI 4 (Linux 6.7) and this kernel has %d; name sites instead", p.host.ABI))
			continue
		}
		p.holds[s] = p.traits.Port
	}
}
