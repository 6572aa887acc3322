package launcher

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/door/program"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// nodePlan is a door bound to this host.
type nodePlan struct {
	hook.Node
	// attached is the node before any bind.
	attached    hook.Node
	hook        hook.Door
	confinement policy.Confinement
	// program is sandbox.Self for a bundled node.
	program string
	plan    *sandbox.Plan
}

func (r *Report) bindNodes(h Host, launching bool) error {
	r.hooks.App = hookApp{r.everyone()}
	r.hooks.Paths = hookPaths{alsoWritten(h.Paths, r.everyone().Writable())}
	for _, n := range r.nodes {
		if err := r.findProgram(n, h); err != nil {
			return err
		}
		if err := n.hook.Bind(); err != nil {
			return err
		}
	}
	for _, n := range r.nodes {
		host, confinement := r.host, n.confinement
		host.BundledDoor = n.program == sandbox.Self
		if !host.BundledDoor {
			confinement.Mounts = append(slices.Clip(confinement.Mounts), policy.Mount{Kind: policy.MountBind, Path: n.program, Access: []policy.Access{policy.AccessExec}})
		}
		if launching {
			host.Planned = r.planned()
		}
		if _, direct := n.hook.(hook.ReviewChecker); direct {
			host.View = nil
		}
		plan, err := sandbox.Bind(confinement, host)
		if err != nil {
			return fmt.Errorf("%s: %w", n.Door.Name, err)
		}
		n.plan = plan
		r.Unheld, r.Warnings = append(r.Unheld, r.unheld(n)...), append(r.Warnings, n.Warnings...)
	}
	return r.planRemotes()
}

// findProgram takes none that the app can write. On PATH it also passes over what an earlier app could have left.
func (b *binding) findProgram(n *nodePlan, h Host) (err error) {
	door, paths := n.Written, b.host.Paths
	if n.Bundled || door.IsRemote() {
		n.program = sandbox.Self
		return nil
	}
	name := door.Exec
	if strings.Contains(name, "/") {
		name = paths.Expand(name)
	}
	n.program, err = program.Find(name, h.Getenv("PATH"), func(path string, onPath bool) (string, error) {
		p, err := paths.Resolve(path)
		switch {
		case err != nil:
		case b.everyone().Reach(p.Real).Write:
			err = fmt.Errorf("the app can write %q", p.Real)
		case onPath && paths.Tainted(p.Real):
			err = fmt.Errorf("an earlier app could write %q", p.Real)
		}
		return p.Real, err
	})
	switch {
	case err != nil:
		return &Error{Exit: ExitRefused, Err: fmt.Errorf("%s is not started: %w", door.Name, err), Hint: "install it outside the app's folders"}
	case n.program == "":
		return &Error{Exit: ExitNotInstalled, Err: fmt.Errorf("%s is not installed: there is no program %q", door.Name, door.Exec), Hint: InstallHint(b.chain.Doors(), door.Exec)}
	}
	return nil
}

// startsEarly reports whether the node starts before the app. Only its process can tell whether it can hold a schema.
func (n *nodePlan) startsEarly() bool {
	return n.Start != hook.AtFirstUse || !n.Bundled || slices.ContainsFunc(n.Door.Rows, func(r policy.Row) bool { return r.Where != nil && r.Where.Schema != nil })
}
