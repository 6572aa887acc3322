package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// binding is a chain bound to this host.
type binding struct {
	chain   chain.Chain
	host    sandbox.Host
	app     *sandbox.Plan
	serving sandbox.Serving
	nodes   []*nodePlan
	// commands has a plan for each profile of the bash door.
	commands plans
	// besideBash is how the bash door's rows hold when the app's grants are the commands' too.
	besideBash policy.Hold
}

// Inspect binds a chain to this host as [Run] would, and runs no command. It
// builds a throw-away sandbox to learn the mode.
func Inspect(c chain.Chain, h Host) (*Report, error) {
	if !h.Bare {
		if err := sandbox.TryNamespaces(); errors.Is(err, sandbox.ErrNoNamespaces) {
			return bindBare(c, h, err)
		}
	}
	return bind(c, h)
}

func bindBare(c chain.Chain, h Host, cause error) (*Report, error) {
	h.Bare = true
	r, err := bind(c, h)
	if err == nil {
		r.Cause = cause.Error()
	}
	return r, err
}

func bind(c chain.Chain, h Host) (*Report, error) {
	m := mechanisms(c)
	h.Paths = h.PathsFor(c).Remembering()
	stateDir, err := h.Paths.Resolve(string(h.State))
	if err != nil && !os.IsNotExist(err) {
		return nil, fmt.Errorf("SHarness's state folder cannot be used: %w", err)
	}
	r := &Report{Mode: ModeFull, binding: binding{chain: c, host: sandbox.Host{
		Paths: h.Paths, State: stateDir.Real, Homes: filepath.Join(stateDir.Real, "homes"),
		ID: m.ID, HomeOf: h.HomeOf, Env: h.Env, ABI: sandbox.LandlockABI(), Bare: h.Bare, View: cmp.Or(h.view, viewFor(m)),
	}}}
	if h.Bare {
		r.Mode = ModeBare
	}
	r.serving = serving(m, h)
	if err := r.planCommands(m); err != nil {
		return nil, err
	}
	if r.app, err = sandbox.Bind(m.Processes[0], r.appHost()); err != nil {
		return nil, err
	}
	r.Workspace = r.app.Workspace()
	for _, link := range stateDir.Links {
		if r.everyone().Reach(link.At).Write {
			return nil, fmt.Errorf("the app could replace %q, a link on the way to SHarness's own state", link.At)
		}
	}
	// A node's paths must not lead through anything that the app could have changed.
	r.host.Paths.Written = func(dir string) bool { return slices.Contains(r.everyone().Writable(), dir) || h.Paths.Written(dir) }
	r.Notes = r.app.Notes()
	r.Unheld, r.Weaknesses = r.app.Unheld(), r.host.Weaknesses()
	for _, p := range m.Processes[1:] {
		node, err := r.planNode(p, h)
		if err != nil {
			return nil, err
		}
		if r.nodes = append(r.nodes, node); p.Role == policy.RoleKMS && !p.Door.IsRemote() {
			node.describeKMS(r.Mode)
		} else if node.door.Vocabulary() == "db" && !p.Door.IsRemote() {
			node.whole = r.holdDatabase(node.door)
		}
		if err := r.planModel(node, m); err != nil {
			return nil, err
		}
		r.Unheld = append(r.Unheld, node.unheld(r.everyone())...)
	}
	if err := r.planRemotes(); err != nil {
		return nil, err
	}
	r.reportCommands(m)
	if err := r.planReview(); err != nil {
		return nil, err
	}
	if self, err := os.Readlink(sandbox.Self); err == nil && r.everyone().Reach(self).Write {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the app can replace this program, %q, and so control your next launch; install it elsewhere", self))
	}
	return r, nil
}

// Reach looks up a real path.
func (r *Report) Reach(path string) Reach {
	reach := r.app.Reach(path)
	return Reach{Read: reach.Read, Write: reach.Write, Exec: reach.Exec, Hidden: reach.Hidden, Private: reach.Private}
}

func (b *binding) hold(row chain.Row) policy.Hold { return b.holdExec(row.Row, b.holder(row)) }

func (b *binding) holder(row chain.Row) policy.Hold {
	if row.Op == chain.OpCap && row.Resource == "seconds" {
		return policy.Hold{HeldBy: "the launcher's timer", Barrier: policy.Boundary}
	}
	if hold, ok := b.holdCommand(row); ok {
		return hold
	} else if hold, ok := b.holdHidden(row.Row); ok {
		return hold
	} else if hold, ok := b.holdCompanion(row); ok {
		return hold
	}
	for _, node := range b.nodes {
		if node.written.Name == row.Door && node.door.IsRemote() {
			return node.holdRemote(row.Row, mechanisms(b.chain).Processes[0])
		} else if node.written.Name == row.Door {
			return node.hold(row.Row, b.everyone())
		}
	}
	return b.app.Hold(row.Row)
}
