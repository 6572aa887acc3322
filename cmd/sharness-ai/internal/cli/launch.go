package cli

import (
	"errors"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/discover"
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/launcher/inputs"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace/launch"
)

const unguardedGitUsage = "hold none of git's settings and hooks, even those that run programs"

// launchFlags are the flags that contain and run share.
type launchFlags struct {
	expect                     []string
	bestEffort, quiet, verbose bool
	clipboard                  bool
	learn                      string
	guard                      launch.Guard
	doors                      frontend.Doors
	// hooks make the hook of each door that has flags for it.
	hooks  map[string]func() (hook.Hook, error)
	loader loadFlags
	// readOnlyTop is the top of the worktree, if git is read-only because the app has only a part of it.
	readOnlyTop string
}

func (f *launchFlags) register(cmd *cobra.Command, doors frontend.Doors) {
	cmd.Annotations = map[string]string{frontend.Launches: "true"}
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name the command to run, after --")
		}
		return nil
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // the command's flags are its own
	flags.StringArrayVar(&f.expect, "expect-hash", nil, "refuse unless the policy has this `HASH`; repeat it with a lower level's to pin that too")
	flags.BoolVar(&f.bestEffort, "best-effort", false, "run even if this host cannot hold some rows, and name them")
	flags.BoolVar(&f.guard.NoUndo, "no-undo", false, "make no copy of the workspace, so that the run cannot be undone")
	flags.BoolVar(&f.clipboard, "clipboard", false, "let the app set your clipboard through the terminal; it can never read it")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print only warnings and errors")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "print every row and what holds it")
	flags.StringVar(&f.guard.Resume, "resume", "", "go on in the view of the pending review with this `NAME`, or latest")
	f.doors, f.hooks = doors, map[string]func() (hook.Hook, error){}
	for _, d := range doors {
		if d.LaunchFlags != nil {
			f.hooks[d.Name()] = d.LaunchFlags(flags)
		}
	}
	f.loader.register(flags)
	cmd.MarkFlagsMutuallyExclusive("quiet", "verbose")
}

// launch runs l, with the lines before and after it.
func (f *launchFlags) launch(l launcher.Launch) (err error) {
	hashes := make([]policy.Hash, len(f.expect))
	for i, hash := range f.expect {
		hashes[i] = policy.Hash(hash)
	}
	if err := l.Chain.Expect(hashes); err != nil {
		return err
	}
	for name, newHook := range f.hooks {
		if l.Host.Hooks[name], err = newHook(); err != nil {
			return err
		}
	}
	l.Host.Workspace, l.Expected, l.BestEffort = &f.guard, hashes, f.bestEffort
	l.Clipboard = f.clipboard
	l.Lifted = discover.JudgeLifted(l.Chain, l.Host, f.readOnlyTop)
	l.Identities = f.loader.issued
	l.Tell = func(message string) { say.Aside(os.Stderr, message) }
	if !f.quiet {
		f.guard.Progress = sayLine
	}
	l.Inputs = append(l.Inputs, f.loader.read...)
	learner, err := startLearner(&l, f.learn)
	if err != nil {
		return err
	}
	told := false
	l.Ready = func(r *launcher.Report) {
		f.opening(os.Stderr, l, r)
		f.tellLayers(l.Chain)
		told = true
	}
	result, err := launcher.Run(l)
	if !told && !errors.As(err, new(*inputs.ChangedError)) { // what a layer took may be why the launch failed
		f.tellLayers(l.Chain)
	}
	whole := result
	result.Refused = learner.leaves(result.Refused)
	if !f.quiet {
		result.Refused = layerRefusals(os.Stderr, l.Chain, result.Refused)
	}
	f.closing(os.Stderr, l, result)
	if learner != nil {
		learner.end(os.Stderr, whole, err, f.verbose)
	}
	offerHeld(l.Host, result.Session, f.guard.Work)
	if err == nil && result.Exit != 0 {
		return frontend.Exit(result.Exit)
	}
	return err
}

func (f *launchFlags) tellLayers(c chain.Chain) {
	most := mostListed
	if f.quiet {
		return
	} else if f.verbose {
		most = math.MaxInt
	}
	sayAll(os.Stderr, "", layerLines(c, most))
}
