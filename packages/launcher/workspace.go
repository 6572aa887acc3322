package launcher

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// Workspace guards the folders that an app writes, with checkpoints, held changes and
// reviews. One value serves one [Run], which calls the last five methods in order.
type Workspace interface {
	// PlanReview returns the real folders that get a copy-on-write view.
	PlanReview(plans []*sandbox.Plan, state string) (folders, warnings []string, _ error)
	// FindSecret is [hook.Session.FindSecret].
	FindSecret(plans []*sandbox.Plan, paths hostpath.Resolver, within func([]byte) string) error
	// Trust says that a text at a real path is the person's own.
	Trust(host sandbox.Host, path string, text []byte)
	// HeldBy names a run that holds a change to a file, or returns "".
	HeldBy(host sandbox.Host, file string) string

	// Checkpoint comes before any sandbox is built, since it may replace a file that a mask lies on.
	Checkpoint(sandbox.Launch) error
	OpenView() error
	// Share lets git in a sandbox see what is held. It returns the variables for that.
	Share(*sandbox.Plan) func(getenv func(string) string) []string
	// Watch comes just before the command starts, and stop once it has ended.
	Watch(halt func(error)) (stop func())
	// End comes after every sandbox has ended, whatever came before. It reports each held change.
	End(started bool, held func(change, why string))
}

func hasReview(all []policy.Confinement) bool {
	return slices.ContainsFunc(all, func(c policy.Confinement) bool {
		return slices.ContainsFunc(c.Mounts, func(m policy.Mount) bool { return m.Kind == policy.MountReview })
	})
}

// planReview finds the folders to view, and warns of each door whose changes are made at once.
func (r *Report) planReview(h Host) error {
	if r.host.View == nil {
		return nil
	}
	viewing := r.everyone()
	var direct []hook.ReviewChecker
	for _, n := range r.nodes {
		switch checker, ok := n.hook.(hook.ReviewChecker); {
		case n.Door.IsRemote():
			r.Warnings = append(r.Warnings, "what "+n.Door.Name+" changes on its own machine is not under review, and is made at once")
		case ok:
			direct = append(direct, checker)
		default:
			viewing = append(viewing, n.plan)
		}
	}
	var rows []string
	for _, p := range viewing {
		rows = append(rows, p.Reviewed()...)
	}
	for _, checker := range direct {
		warning, err := checker.CheckReview(rows)
		if err != nil {
			return err
		} else if warning != "" {
			r.Warnings = append(r.Warnings, warning)
		}
	}
	folders, warnings, err := h.Workspace.PlanReview(viewing, r.host.State)
	r.Reviewed, r.Warnings = folders, append(r.Warnings, warnings...)
	return err
}

func errReviewNeedsNamespaces(cause error) error {
	return &Error{
		Exit: ExitRefused, Err: fmt.Errorf("a review needs a copy-on-write view, and %w", cause),
		Hint: "`sharness-ai doctor` says how to allow them; or run without a review, on a copy of the folder",
	}
}

// guardWorkspace puts the hooks' files between the checkpoint, which must not count them, and the view.
func (s *session) guardWorkspace() error {
	r, host := s.report, s.report.host
	host.Paths, host.Env = s.Host.PathsFor(s.Chain), s.Host.Env
	err := s.Host.Workspace.Checkpoint(sandbox.Launch{
		Name: s.name, Command: filepath.Base(s.Command[0]), Policy: s.Chain[0].Hash(), Mechanisms: r.mechanisms, Inputs: s.Inputs,
		Host: host, Workspace: r.Workspace, Writable: r.writable(), Reviewed: r.Reviewed, Installed: s.Host.Installed, Tell: s.tell,
	})
	if err != nil {
		return err
	}
	for _, h := range hooksOf[hook.Acquirer](&r.binding) {
		if err := h.Acquire(); err != nil {
			return err
		}
	}
	err = s.Host.Workspace.OpenView()
	if errors.Is(err, sandbox.ErrNoNamespaces) {
		return errReviewNeedsNamespaces(err)
	}
	return err
}
