package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/workspace"
	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// Keeper returns the checkpoints.
func (h Host) Keeper() workspace.Keeper {
	stateDir, _ := h.Paths.Resolve(string(h.State)) // where it is, or would be
	git := func(ctx context.Context, folder string, args []string, stdout *os.File) error {
		program := h.Installed("git")
		if program == "" {
			return errors.New("no git is installed")
		}
		host := sandbox.Host{Paths: h.Paths, State: stateDir.Real, ABI: sandbox.LandlockABI(), Bare: h.Bare}
		return workspace.SandboxedGit(program, host)(ctx, folder, args, stdout)
	}
	return workspace.Keeper{Dir: filepath.Join(stateDir.Real, "v1", "checkpoints"), Git: git}
}

func (h Host) trust(path string, text []byte) {
	_ = h.Keeper().Trust(path, text) // at worst, a session that runs there holds it
}

// writable returns all that the app can write, by itself or through a door.
func (r *Report) writable() []string {
	paths := r.everyone().Writable()
	for _, n := range r.nodes {
		paths = append(paths, n.plan.Writable()...)
	}
	return paths
}

// checkpointed returns the folders that a launch makes a checkpoint of: the workspace and
// each git folder, if anything in them is written at once and not to a view.
func (r *Report) checkpointed() (roots []string) {
	writable := slices.DeleteFunc(r.writable(), func(path string) bool { return within(path, r.Reviewed) })
	candidates := append([]string{r.Workspace}, r.gitRows()...)
	for _, path := range writable {
		if tree.StatOf(path+"/HEAD").Exists() && tree.StatOf(path+"/objects").Exists() {
			candidates = append(candidates, path)
		}
	}
	for _, folder := range candidates {
		isWritten := slices.ContainsFunc(writable, func(path string) bool { return policy.Within(path, folder) || policy.Within(folder, path) })
		if folder != "" && isWritten && !within(folder, r.Reviewed) && !within(folder, roots) && tree.StatOf(folder).IsDir() {
			if i := slices.IndexFunc(roots, func(root string) bool { return policy.Within(root, folder) }); i >= 0 {
				roots[i] = folder // a worktree can lie in its git folder
			} else {
				roots = append(roots, folder)
			}
		}
	}
	return roots
}

func (r *Report) gitRows() (folders []string) {
	m := mechanisms(r.chain)
	for _, c := range append(m.Processes[:1:1], m.Commands...) {
		for _, mount := range c.Mounts {
			if mount.Kind == policy.MountGit {
				p, _ := r.host.Paths.Resolve(mount.Path) // where it is, or would be
				folders = append(folders, p.Real)
			}
		}
	}
	return folders
}

// autorunHost describes the person's set-up, and this launch's part in it.
func (s *session) autorunHost() autorun.Host {
	host := autorun.HostOf(s.Host.Env)
	self, _ := os.Executable() // one that is gone cannot be changed
	host.Writable = append(s.report.writable(), s.report.host.State)
	for _, in := range s.Inputs {
		if name, err := filepath.Abs(in.Path); err == nil {
			host.Policies = append(host.Policies, name)
		}
	}
	if self != "" {
		host.Policies = append(host.Policies, self)
	}
	return host
}

// checkpoint comes before any sandbox is built, since it may replace a file that a mask would be mounted on.
func (s *session) checkpoint() error {
	plan := workspace.Plan{Name: s.name, Command: filepath.Base(s.Command[0]), Roots: s.report.checkpointed(), NoUndo: s.NoUndo}
	if len(plan.Roots) == 0 {
		return nil
	}
	plan.Host = s.autorunHost()
	plan.Host.IgnoreGit = s.UnguardedGit
	if s.UnguardedGit && len(s.report.gitRows()) > 0 {
		return &Error{Exit: ExitRefused, Err: errors.New("--unguarded-git cannot lift the git row of a policy or a layer"), Hint: "leave out the flag, or that row"}
	}
	keeper := s.Host.Keeper()
	keeper.Tell, keeper.Progress = s.tell, s.Progress
	run, gaps, err := keeper.Begin(plan)
	if err != nil {
		hint := "make room, or set XDG_STATE_HOME to a disk that has some; --no-undo launches without a copy of the files"
		if errors.As(err, new(*workspace.LinkedError)) || s.NoUndo {
			hint = "make room, or mend that; even --no-undo needs this much"
		}
		return &Error{Exit: ExitRefused, Err: fmt.Errorf("no checkpoint of the workspace can be made: %w", err), Hint: hint}
	}
	s.work, s.gaps = run, Gaps(gaps)
	return nil
}

// shareHeld lets git in a sandbox see what is held. It returns that folder's path inside, or "".
func (s *session) shareHeld(plan *sandbox.Plan) string {
	if s.work == nil || s.UnguardedGit {
		return ""
	}
	return plan.Share(s.work.Inside(), s.work.Roots[0])
}

func heldEnv(inside string, getenv func(string) string) []string {
	if inside == "" {
		return nil
	}
	return []string{"GIT_CONFIG_PARAMETERS=" + workspace.GitParameters(getenv("GIT_CONFIG_PARAMETERS"), inside)}
}

// watchWork is called just before the command starts. It returns a function that waits for old checkpoints to be removed.
func (s *session) watchWork() (wait func()) {
	if s.work == nil {
		return func() {}
	}
	inside := s.work.Inside()
	if s.report.Mode == ModeFull {
		inside = sandbox.SharedFolder
	}
	s.started = true
	pruned := make(chan error, 1)
	go func() { pruned <- s.work.Prune(time.Now()) }()
	s.work.Watch(inside, s.halt)
	return func() {
		if err := <-pruned; err != nil {
			s.tell("old checkpoints are not removed: " + err.Error())
		}
	}
}

// settleWork comes after every sandbox has ended. No signal but SIGKILL cuts it short.
func (s *session) settleWork() {
	if s.work == nil {
		return
	} else if !s.started {
		s.work.Abandon()
		return
	}
	signals := make(chan os.Signal, 1)
	catch(signals)
	defer signal.Stop(signals)
	record, err := s.work.End()
	if err != nil {
		s.tell("warning: " + err.Error())
		return
	}
	s.outcome = &Work{Files: record.Changed.Files, InGit: record.Changed.InGit}
	for _, h := range record.Waiting() {
		s.outcome.Held = append(s.outcome.Held, h.Path)
		_ = s.log.Append(audit.Entry{Role: policy.RoleLauncher, Subject: policy.RoleApp, Op: "hold", Resource: h.String(), Reason: h.Why}) // the record has it too
	}
}

// checkHeldInput refuses a file of the chain while a change to it is held: the person may
// take it for edited, and an app that tried to widen a launch should not go unnoticed.
func (l Launch) checkHeldInput(in policy.Input, vouching string) error {
	name, _ := filepath.Abs(in.Path) // it was just read
	paths := l.Host.Paths
	paths.Written = nil
	p, _ := paths.Resolve(name)
	for _, record := range l.Host.Keeper().Holding() {
		if slices.ContainsFunc(record.Waiting(), func(h workspace.Held) bool { return h.Path == p.Real || policy.Within(name, h.Path) }) {
			return &Error{
				Exit: ExitRefused, Err: fmt.Errorf("the %s %q changed while an app could write it, and the change is held", in.Kind, in.Path),
				Hint: fmt.Sprintf("`sharness-ai changes %s` shows it; then `accept` it or `accept --discard` it, or vouch for the file as it is with %s", record.Name, vouching),
			}
		}
	}
	return nil
}
