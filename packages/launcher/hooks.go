package launcher

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// attachHooks makes a node for each door, and gives it to its vocabulary's hook.
func (b *binding) attachHooks(h Host) {
	b.hooks = &hook.Session{
		Level1: b.chain[len(b.chain)-1], Mechanisms: b.mechanisms, Manifest: chain.Body[*policy.Manifest](b.chain), Rows: b.hookRows,
		Env: h.Env, State: string(h.State), Paths: hookPaths{h.Paths}, Bare: h.Bare, CanFreeze: sandbox.CanFreeze,
	}
	for _, c := range b.mechanisms.Processes[1:] {
		n := &nodePlan{confinement: c, hook: noHook{}}
		n.Written, n.Door, n.Bundled = *c.Door, *c.Door, !c.Door.IsRemote() && h.Bundled(c.Door.Exec)
		if own := h.Hooks[c.Door.Vocabulary()]; own != nil {
			n.hook = own.Attach(b.hooks, &n.Node)
		}
		n.attached = n.Node
		b.nodes = append(b.nodes, n)
	}
}

// hooksOf returns the hooks of a launch that have an optional interface.
func hooksOf[T any](b *binding) (found []T) {
	for _, n := range b.nodes {
		if h, ok := n.hook.(T); ok {
			found = append(found, h)
		}
	}
	return found
}

func (s *session) prepareHooks() (err error) {
	b, hooks := &s.report.binding, s.report.hooks
	hooks.Name, hooks.Dir, hooks.Command, hooks.Learning, hooks.Tell = s.name, s.dir(), s.Command, s.Learn, s.tell
	hooks.FindSecret = func(within func([]byte) string) error {
		return s.Host.Workspace.FindSecret(b.everyone(), s.Host.Paths, within)
	}
	for _, vocabulary := range slices.Sorted(maps.Keys(s.Host.Hooks)) {
		present := slices.ContainsFunc(b.nodes, func(n *nodePlan) bool { return n.Door.Vocabulary() == vocabulary })
		if h, ok := s.Host.Hooks[vocabulary].(hook.AbsenceChecker); ok && !present {
			err = errors.Join(err, h.CheckAbsent(hooks))
		}
	}
	if err != nil {
		return err
	}
	if err := s.takeSecrets(); err != nil {
		return err
	}
	for _, h := range hooksOf[hook.Preparer](b) {
		if err := h.Prepare(); err != nil {
			return err
		}
	}
	return nil
}

// takeSecrets leaves the caller's environment, and so every plan, without the secrets.
func (s *session) takeSecrets() error {
	b, stale := &s.report.binding, false
	for _, h := range hooksOf[hook.SecretKeeper](b) {
		ranProgram, err := h.Gather()
		if err != nil {
			return err
		}
		stale = stale || ranProgram
	}
	env, err := b.scrub(s.Host.Env)
	if err != nil {
		return err
	}
	s.Host.Env, b.hooks.Env, b.appHost.Env = env, env, env
	b.app.ReplaceEnv(env)
	for _, n := range b.nodes {
		n.plan.ReplaceEnv(env)
	}
	if !stale {
		return nil
	}
	// A password manager may have written its cache where a row hides it, and only a file that is there gets a mask.
	if err := s.report.bindSandboxes(s.Host, true); err != nil {
		return err
	}
	return cmp.Or(s.checkHeld(s.report), s.checkIdentities(s.report))
}

func (b *binding) scrub(env []string) (_ []string, err error) {
	for _, h := range hooksOf[hook.SecretKeeper](b) {
		env, err = h.Scrub(env)
		if err != nil {
			return nil, err
		}
	}
	return env, nil
}

// standIns returns the stand-ins of the secrets that a door's rows name.
func (b *binding) standIns(door policy.Door) (named map[string]string) {
	for _, h := range hooksOf[hook.SecretKeeper](b) {
		named = h.StandIns()
		maps.DeleteFunc(named, func(name, _ string) bool {
			return !slices.ContainsFunc(door.Rows, func(r policy.Row) bool { return r.Where != nil && r.Where.Secret == name })
		})
		if len(named) > 0 {
			return named
		}
	}
	return nil
}

// noHook serves a door whose vocabulary has none.
type noHook struct{}

func (noHook) Bind() error                                      { return nil }
func (noHook) Hold(_ policy.Row, usual policy.Hold) policy.Hold { return usual }
func (noHook) Uncovered(policy.Row) string                      { return "any way to the resource from outside the sandbox" }

func (b *binding) hookRows() (rows []hook.Row) {
	for _, row := range b.chain.Rows() {
		rows = append(rows, hook.Row{Row: row.Row, Door: row.Door})
	}
	return rows
}

type hookPaths struct{ hostpath.Resolver }

func (h hookPaths) Resolve(path string) (hook.Path, error) {
	p, err := h.Resolver.Resolve(path)
	return hook.Path{Real: p.Real, Mode: p.Mode, Missing: hostpath.Missing(err), TaintedLink: errors.As(err, new(*hostpath.LinkError))}, err
}

// hookApp has the app's plan first.
type hookApp struct{ plans }

func (a hookApp) Reach(path string) hook.Reach {
	r := a.plans.Reach(path)
	return hook.Reach{Read: r.Read, Write: r.Write, WriteBeneath: r.WriteBeneath, InWritable: r.InWritable}
}

func (a hookApp) OwnReach(path string) hook.Reach { return hookApp{a.plans[:1]}.Reach(path) }
func (a hookApp) Hold(row policy.Row) policy.Hold { return a.plans[0].Hold(row) }

func (a hookApp) Mounts() (mounts []hook.Mount) {
	for i, plan := range a.plans {
		for _, m := range plan.Served() {
			mounts = append(mounts, hook.Mount{Path: m.Path, Dir: m.Dir, Own: i == 0})
		}
	}
	return mounts
}
