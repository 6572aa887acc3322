package sandbox

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/cgroup"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// Plan is a confinement bound to this host. It is not hashed.
type Plan struct {
	host        Host
	confinement policy.Confinement
	spec        spec.Spec
	// home is the lasting home's real folder, if there is one.
	home      string
	workspace string
	// writable has the real paths of the host that the command can write.
	writable []string
	// reviewed has the real paths of the review rows.
	reviewed []string
	cgroups  cgroup.Parents

	holds  map[subject]policy.Hold
	unheld []string
	notes  []string
}

// subject is what a hold is about: a mount of the document, or a limit.
type subject struct {
	kind policy.MountKind
	name string
}

// Bind works out how this host will hold a confinement.
func Bind(c policy.Confinement, h Host) (*Plan, error) {
	if h.ABI < 1 {
		return nil, errors.New("this kernel has no Landlock; it needs Linux 5.13 or later, with landlock in its lsm= boot option")
	}
	p := &Plan{
		host: h, confinement: c, holds: map[subject]policy.Hold{},
		spec: spec.Spec{Network: c.Network, Filters: c.Seccomp, ABI: h.ABI, ScratchMB: min(c.Limits.MemoryMB, maxMemoryMB)},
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

// Unheld names each row that nothing would hold, with the reason. A launch
// should stop unless the person has asked for best effort.
func (p *Plan) Unheld() []string { return p.unheld }

// Workspace returns the real path of the workspace, if there is one.
func (p *Plan) Workspace() string { return p.workspace }

// Notes say where the command's view differs from what the person may expect.
func (p *Plan) Notes() []string { return p.notes }

// Writable returns the real paths of the host that the command can write.
func (p *Plan) Writable() []string { return p.writable }

// CanWrite reports whether a real path lies beneath one of [Plan.Writable].
func (p *Plan) CanWrite(path string) bool {
	return slices.ContainsFunc(p.writable, func(root string) bool { return policy.Within(path, root) })
}

// The resources that [Plan.Hold] knows beside those of an app's rows.
const (
	resourceMemory = "memory"
	resourcePids   = "pids"
)

// Hold says what holds one of the app's rows, or its cap on "memory" or "pids".
func (p *Plan) Hold(row policy.Row) policy.Hold {
	kind := policy.MountBind
	switch row.Op {
	case policy.OpHide, policy.OpReadOnly, policy.OpShield, policy.OpReview:
		kind = policy.MountKind(row.Op)
	case policy.OpGit:
		kind = policy.MountGit
	case policy.OpWatch:
		return policy.Hold{HeldBy: "nothing", Barrier: policy.NoBarrier, Note: "a change is reported at exit, not prevented"}
	case policy.OpPublish:
		if p.host.Bare {
			return nothingToHold("without namespaces, every port that the app listens on is on the host's loopback")
		}
		return policy.Hold{HeldBy: "network namespace", Barrier: policy.Boundary}
	}
	if hold, ok := p.holds[subject{kind, row.Resource}]; ok {
		return hold
	}
	return nothingToHold("not part of this plan")
}

func (p *Plan) heldBy(full, bare string) string {
	if p.host.Bare {
		return bare
	}
	return full
}

func nothingToHold(note string) policy.Hold {
	return policy.Hold{HeldBy: "nothing", Barrier: policy.NoBarrier, Note: note}
}

// cannotHold records a row that stops the launch.
func (p *Plan) cannotHold(s subject, row, why string) {
	p.holds[s] = policy.Hold{HeldBy: "nothing", Barrier: policy.Expectation, Note: why}
	p.unheld = append(p.unheld, row+": "+why)
}

func (p *Plan) bindPorts() {
	if p.spec.Network.Kind != policy.NetnsPorts {
		return
	}
	open := "any address on this port is open, the host's loopback included, and so are UDP and listening on a port the kernel picks"
	if p.host.Bare {
		open = "any address on this port is open, the host's loopback included, and so is UDP"
	} else if p.host.ABI < spec.ABIScopes {
		open += ", and the host's abstract Unix sockets"
	}
	for _, port := range p.spec.Network.ConnectTCP {
		row := policy.PortRow(policy.OpConnect, port)
		s := subject{policy.MountBind, row.Resource}
		if p.host.ABI < spec.ABIPorts {
			p.cannotHold(s, row.String(), fmt.Sprintf("the port rule needs Landlock ABI 4 (Linux 6.7) and this kernel has %d; name sites instead", p.host.ABI))
			continue
		}
		p.holds[s] = policy.Hold{HeldBy: "landlock, seccomp", Barrier: policy.Boundary, Note: open}
	}
}
