package launcher

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// binding is a chain bound to this host.
type binding struct {
	chain      chain.Chain
	mechanisms *policy.Mechanisms
	// host is what the doors are bound to, and appHost the app and its commands.
	host, appHost sandbox.Host
	// app is nil on a system that launches nothing.
	app      *sandbox.Plan
	commands plans // one for each of mechanisms.Commands
	nodes    []*nodePlan
	hooks    *hook.Session
}

// Inspect binds a chain to this host as [Run] would, and runs no command.
func Inspect(c chain.Chain, h Host) (*Report, error) {
	first, cause := chooseMode(c, &h, sandbox.NoCommand())
	first.Close()
	r, err := bind(c, h, cause, false)
	return r, withStatus(err)
}

// chooseMode starts the first process of the app's sandbox. If the host refuses a step, it sets h.Bare and
// returns why. So the plan that is checked is the one that runs.
func chooseMode(c chain.Chain, h *Host, app sandbox.Command) (first *sandbox.Init, cause string) {
	if h.Bare {
		return nil, ""
	}
	first, err := sandbox.StartInit(chain.Body[*policy.Mechanisms](c).Processes[0], app)
	if errors.Is(err, sandbox.ErrNoNamespaces) { // any other failure is the build's to report
		h.Bare, cause = true, err.Error()
	}
	return first, cause
}

// bind is the one place where a chain meets the host. It changes nothing. For a
// launch, the plans also mask the files that hooks are going to create.
func bind(c chain.Chain, h Host, cause string, launching bool) (*Report, error) {
	m := chain.Body[*policy.Mechanisms](c)
	r := &Report{Cause: cause, binding: binding{chain: c, mechanisms: m}}
	if runtime.GOOS != "linux" {
		r.Warnings = []string{sandbox.ErrUnsupported.Error()}
		return r, nil
	}
	r.attachHooks(h)
	if err := r.bindSandboxes(h, launching); err != nil {
		return nil, err
	}
	return r, nil
}

// bindSandboxes fills in the report, from nothing but its chain and its hooks.
func (r *Report) bindSandboxes(h Host, launching bool) error {
	*r = Report{Cause: r.Cause, binding: binding{chain: r.chain, mechanisms: r.mechanisms, nodes: r.nodes, hooks: r.hooks}}
	for _, n := range r.nodes {
		n.Node = n.attached
	}
	h.Paths = h.PathsFor(r.chain)
	state, err := h.Paths.Resolve(string(h.State))
	if err != nil && !os.IsNotExist(err) {
		return fmt.Errorf("SHarness's state folder cannot be used: %w", err)
	}
	r.bindHost(h)
	if err := r.bindApp(launching, state); err != nil {
		return err
	}
	if err := r.bindNodes(h, launching); err != nil {
		return err
	}
	for _, plan := range r.commands {
		for _, row := range plan.Unheld() {
			if !slices.Contains(r.Unheld, row) {
				r.Unheld = append(r.Unheld, row)
			}
		}
	}
	if err := r.planReview(h); err != nil {
		return err
	}
	if self, err := os.Readlink(sandbox.Self); err == nil && r.everyone().Reach(self).Write {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the app can replace this program, %q, and so control your next launch; install it elsewhere", self))
	}
	return nil
}

func (r *Report) bindHost(h Host) {
	r.Mode = ModeFull
	if h.Bare {
		r.Mode = ModeBare
	}
	r.host = h.Sandbox()
	r.host.Paths, r.host.ID = h.Paths.Remembering(), r.mechanisms.ID
	if hasReview(slices.Concat(r.mechanisms.Processes, r.mechanisms.Commands)) {
		r.host.View = new(sandbox.View)
	}
	r.Weaknesses = r.host.Weaknesses()
}

// bindApp binds the commands first, so that the app's grants follow no link that a command can write.
func (r *Report) bindApp(launching bool, state hostpath.Path) (err error) {
	r.appHost = r.host
	r.appHost.Guarded = r.guarded()
	if launching {
		r.appHost.Planned = r.planned()
	}
	for _, c := range r.mechanisms.Commands {
		plan, err := bindCommand(c, r.appHost)
		if err != nil {
			return err
		}
		r.commands = append(r.commands, plan)
	}
	r.appHost.Paths = alsoWritten(r.host.Paths, r.commands.Writable())
	r.app, err = sandbox.Bind(r.mechanisms.Processes[0], r.appHost)
	if err != nil {
		return err
	}
	for _, link := range state.Links {
		if r.everyone().Reach(link.At).Write {
			return fmt.Errorf("the app could replace %q, a link on the way to SHarness's own state", link.At)
		}
	}
	r.Workspace, r.Notes, r.Unheld = r.app.Workspace(), r.app.Notes(), slices.Clone(r.app.Unheld())
	// A node's paths must not lead through anything that the app could have changed.
	r.host.Paths = alsoWritten(r.host.Paths, r.everyone().Writable())
	return nil
}

// bindCommand gives commands a lasting home beside the app's, which holds its sign-in.
func bindCommand(c policy.Confinement, host sandbox.Host) (*sandbox.Plan, error) {
	host.Homes = filepath.Join(host.Homes, "commands")
	plan, err := sandbox.Bind(c, host)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Role, err)
	}
	return plan, nil
}

// alsoWritten returns a resolver that follows no link in these folders either.
func alsoWritten(paths hostpath.Resolver, folders []string) hostpath.Resolver {
	earlier := paths.Written
	paths.Written = func(dir string) bool { return slices.Contains(folders, dir) || earlier != nil && earlier(dir) }
	return paths
}

// guarded returns the FUSE mounts that the doors offer, if this host can make them.
func (b *binding) guarded() (paths []string) {
	for _, n := range b.nodes {
		paths = append(paths, n.Mounts...)
	}
	m := b.mechanisms
	if paths == nil || b.host.Bare || hasReview(append(m.Processes[:1:1], m.Commands...)) || sandbox.TryMount() != nil {
		return nil
	}
	return paths
}

func (b *binding) planned() (files []string) {
	for _, n := range b.nodes {
		files = append(files, n.Creates...)
	}
	return files
}
