package sandbox

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/cgroup"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/hostfs"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// Plan is a confinement bound to this host. It is not hashed.
type Plan struct {
	host        Host
	confinement policy.Confinement
	backend     Backend
	traits      spec.Traits
	spec        spec.Spec
	// places has each path at which something is granted or replaced, in order, and tree has them by path.
	places []spec.Mount
	tree   spec.Tree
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

// Unheld names each row that nothing would hold, with the reason. A launch
// should stop unless the person has asked for best effort.
func (p *Plan) Unheld() []string { return p.unheld }

// Workspace returns the real path of the workspace, if there is one.
func (p *Plan) Workspace() string { return p.workspace }

// Reviewed returns the real paths beneath which the document wants writes kept
// aside. If there are any, the plan is built only with an open [View].
func (p *Plan) Reviewed() []string { return p.reviewed }

// GitFolders returns the real paths of the git folders that are granted, or are found in the workspace.
func (p *Plan) GitFolders() []string { return hostfs.GitFolders(p.workspace, p.tree.Folders()) }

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
		return p.traits.Publish
	}
	if hold, ok := p.holds[subject{kind, row.Resource}]; ok {
		return hold
	}
	return nothingToHold("not part of this plan")
}

func nothingToHold(note string) policy.Hold {
	return policy.Hold{HeldBy: "nothing", Barrier: policy.NoBarrier, Note: note}
}

// cannotHold records a row that stops the launch.
func (p *Plan) cannotHold(s subject, row, why string) {
	p.holds[s] = policy.Hold{HeldBy: "nothing", Barrier: policy.Expectation, Note: why}
	p.unheld = append(p.unheld, row+": "+why)
}
