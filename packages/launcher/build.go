package launcher

import (
	"errors"
	"maps"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// build makes the sandbox of the app or of a command. It also returns the hooks' files for its session folder.
func (s *session) build(plan *sandbox.Plan, c policy.Confinement, command sandbox.Command) (*sandbox.Sandbox, map[string][]byte, error) {
	files, heldEnv := map[string][]byte{}, s.Host.Workspace.Share(plan)
	command.Env = []string{"SHARNESS_AI_POLICY_HASH=" + string(s.Chain[0].Hash()), "SHARNESS_AI_POLICY_ID=" + s.Chain[0].ID()}
	command.Amend = func(getenv func(string) string) (env []string) {
		for _, h := range hooksOf[hook.Supplier](&s.report.binding) {
			moreEnv, moreFiles := h.Supply(c, getenv)
			env = append(env, moreEnv...)
			maps.Copy(files, moreFiles)
		}
		return append(env, heldEnv(getenv)...)
	}
	if s.Learn {
		command.Observe = s.addAttempts
	}
	box, err := plan.Build(command)
	return box, files, err
}

// buildApp builds the plan that was checked.
func (s *session) buildApp(command sandbox.Command) (err error) {
	r, app := s.report, s.mechanisms.Processes[0]
	for _, plan := range r.everyone() {
		s.masks = append(s.masks, plan.MountPoints()...)
	}
	s.box, s.appFiles, err = s.build(r.app, app, command)
	if !errors.Is(err, sandbox.ErrHomeInUse) {
		return err
	}
	// Only the sandbox's own lock on the home can tell that. The spare one lies in the state
	// folder too, and the plan with it must write and hold just what the checked one does.
	host := r.appHost
	host.SpareHome = true
	spare, failure := sandbox.Bind(app, host)
	if failure != nil {
		return failure
	} else if !slices.Equal(spare.Writable(), r.app.Writable()) || !slices.Equal(spare.Unheld(), r.app.Unheld()) {
		return err
	}
	r.app, r.Warnings = spare, append(r.Warnings, err.Error()+", so this one has a spare home, without its sign-ins")
	s.box, s.appFiles, err = s.build(spare, app, command)
	return err
}
