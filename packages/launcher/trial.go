package launcher

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// TrialPlan returns the app's sandbox alone, for a probe that leaves no trace: it has no
// door, no published port and no cap, and the home is a temporary one.
func (r *Report) TrialPlan() (*sandbox.Plan, error) {
	app, host := r.mechanisms.Processes[0], r.host
	// A trial runs none of the app's code, and a view allows just what the real folder does.
	app.Mounts, host.View = slices.DeleteFunc(slices.Clone(app.Mounts), func(m policy.Mount) bool { return m.Kind == policy.MountReview }), nil
	app.Network.Listeners, app.Network.Publish, app.Limits = nil, nil, policy.Limits{}
	if app.Home != nil {
		app.Home = &policy.Home{Name: policy.HomeTemporary}
	}
	env, err := r.scrub(host.Env)
	if err != nil {
		return nil, err
	}
	host.Env = env
	return sandbox.Bind(app, host)
}
