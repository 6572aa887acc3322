package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/workspace"
	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/review"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// state is what a guard has open. Either may be nil.
type state struct {
	run    *workspace.Run
	review *review.Review
}

func keeperOf(host sandbox.Host) workspace.Keeper {
	return workspace.Keeper{Dir: filepath.Join(host.State, "v1", "checkpoints")}
}

// Keeper returns a host's checkpoints. installed finds a program that no app could have written, or returns "".
func Keeper(host sandbox.Host, installed func(name string) string) workspace.Keeper {
	keeper := keeperOf(host)
	keeper.Git = func(ctx context.Context, folder string, args []string, stdout *os.File) error {
		program := installed("git")
		if program == "" {
			return errors.New("no git is installed")
		}
		return workspace.SandboxedGit(program, sandbox.Host{Paths: host.Paths, State: host.State, ABI: host.ABI, Bare: host.Bare})(ctx, folder, args, stdout)
	}
	return keeper
}

// Trust says that a text at a real path is the person's own.
func (*Guard) Trust(host sandbox.Host, path string, text []byte) {
	_ = keeperOf(host).Trust(path, text) // at worst, a session that runs there holds it
}

// HeldBy names a run that holds a change to a file, or returns "".
func (*Guard) HeldBy(host sandbox.Host, file string) string {
	name, _ := filepath.Abs(file)    // it was just read
	p, _ := host.Paths.Resolve(name) // filled in even past a link that an app could have made
	for _, record := range keeperOf(host).Holding() {
		if slices.ContainsFunc(record.Waiting(), func(h workspace.Held) bool { return h.Path == p.Real || policy.Within(name, h.Path) }) {
			return record.Name
		}
	}
	return ""
}

// roots returns the folders that get a checkpoint: the workspace and each git folder,
// if anything in them is written at once and not to a view.
func (g *Guard) roots() (roots []string) {
	reviewed := g.launch.Reviewed
	writable := slices.DeleteFunc(slices.Clone(g.launch.Writable), func(path string) bool { return tree.Within(path, reviewed) })
	candidates := append([]string{g.launch.Workspace}, g.gitRows()...)
	for _, path := range writable {
		if tree.StatOf(path+"/HEAD").Exists() && tree.StatOf(path+"/objects").Exists() {
			candidates = append(candidates, path)
		}
	}
	for _, folder := range candidates {
		isWritten := slices.ContainsFunc(writable, func(path string) bool { return policy.Within(path, folder) || policy.Within(folder, path) })
		if folder != "" && isWritten && !tree.Within(folder, reviewed) && !tree.Within(folder, roots) && tree.StatOf(folder).IsDir() {
			if i := slices.IndexFunc(roots, func(root string) bool { return policy.Within(root, folder) }); i >= 0 {
				roots[i] = folder // a worktree can lie in its git folder
			} else {
				roots = append(roots, folder)
			}
		}
	}
	return roots
}

func (g *Guard) gitRows() (folders []string) {
	m := g.launch.Mechanisms
	for _, c := range append(m.Processes[:1:1], m.Commands...) {
		for _, mount := range c.Mounts {
			if mount.Kind == policy.MountGit {
				p, _ := g.launch.Host.Paths.Resolve(mount.Path) // where it is, or would be
				folders = append(folders, p.Real)
			}
		}
	}
	return folders
}

// autorunHost describes the person's set-up, and this launch's part in it.
func (g *Guard) autorunHost() autorun.Host {
	host := autorun.HostOf(g.launch.Host.Env)
	host.Writable = append(slices.Clone(g.launch.Writable), g.launch.Host.State)
	for _, in := range g.launch.Inputs {
		if name, err := filepath.Abs(in.Path); err == nil {
			host.Policies = append(host.Policies, name)
		}
	}
	if self, _ := os.Executable(); self != "" { // one that is gone cannot be changed
		host.Policies = append(host.Policies, self)
	}
	return host
}

// Checkpoint begins the guard's work on a launch. It may replace files, so no sandbox is built yet.
func (g *Guard) Checkpoint(l sandbox.Launch) error {
	g.launch = l
	plan := workspace.Plan{Name: l.Name, Command: l.Command, Roots: g.roots(), NoUndo: g.NoUndo}
	if len(plan.Roots) == 0 {
		return nil
	}
	plan.Host = g.autorunHost()
	plan.Host.IgnoreGit = g.UnguardedGit
	if g.UnguardedGit && len(g.gitRows()) > 0 {
		return &policy.Refusal{Err: errors.New("--unguarded-git cannot lift the git row of a policy or a layer"), Hint: "leave out the flag, or that row"}
	}
	keeper := Keeper(l.Host, l.Installed)
	keeper.Tell, keeper.Progress = l.Tell, g.Progress
	run, gaps, err := keeper.Begin(plan)
	if err != nil {
		hint := "make room, or set XDG_STATE_HOME to a disk that has some; --no-undo launches without a copy of the files"
		if errors.As(err, new(*workspace.LinkedError)) || g.NoUndo {
			hint = "make room, or mend that; even --no-undo needs this much"
		}
		return &policy.Refusal{Err: fmt.Errorf("no checkpoint of the workspace can be made: %w", err), Hint: hint}
	}
	g.run, g.Gaps = run, Gaps(gaps)
	return nil
}

// Share lets git in a sandbox see what is held. It returns the variables for that.
func (g *Guard) Share(plan *sandbox.Plan) func(getenv func(string) string) []string {
	inside := ""
	if g.run != nil && !g.UnguardedGit {
		inside = plan.Share(g.run.Inside(), g.run.Roots[0])
	}
	return func(getenv func(string) string) []string {
		if inside == "" {
			return nil
		}
		return []string{"GIT_CONFIG_PARAMETERS=" + workspace.GitParameters(getenv("GIT_CONFIG_PARAMETERS"), inside)}
	}
}

// Watch is called just before the command starts, and removes old checkpoints while it runs.
// stop waits for that, and looks at the watched files before End can put any back.
func (g *Guard) Watch(halt func(error)) (stop func()) {
	before := lookAt(g.launch.Host.Paths, g.launch.Mechanisms.Processes[0].Watch)
	pruned := make(chan error, 1)
	if g.run == nil {
		pruned <- nil
	} else {
		inside := sandbox.SharedFolder
		if g.launch.Host.Bare {
			inside = g.run.Inside()
		}
		go func() { pruned <- g.run.Prune(time.Now()) }()
		g.run.Watch(inside, halt)
	}
	return func() {
		g.Changed = before.changed()
		if err := <-pruned; err != nil {
			g.launch.Tell("old checkpoints are not removed: " + err.Error())
		}
	}
}

// End comes after every sandbox has ended. started says that the command may have run.
func (g *Guard) End(started bool, held func(change, why string)) {
	defer g.closeReview()
	if g.run == nil {
		return
	} else if !started {
		g.run.Abandon()
		return
	}
	record, err := g.run.End()
	if err != nil {
		g.launch.Tell("warning: " + err.Error())
		return
	}
	g.Work = &Work{Files: record.Changed.Files, InGit: record.Changed.InGit}
	for _, h := range record.Waiting() {
		g.Work.Held = append(g.Work.Held, h.Path)
		held(h.String(), h.Why)
	}
}
