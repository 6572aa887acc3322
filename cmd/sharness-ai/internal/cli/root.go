// Package cli is the verbs. Each file parses one verb's flags, calls one package
// and prints.
//
// Under contain and run, standard output is the command's. Every other verb
// reports there, as text or with --format json. A verb's RunE returns an error
// for exit status 1; wrong usage is 2; a [*launcher.Error] has its own status
// and hint; [frontend.Exit] exits without a word more.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/nodes"
	"github.com/sharness-ai/sharness-go/packages/door/cmdline"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/door/release"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace/launch"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

// app is what every verb shares.
type app struct {
	// bundled reports whether this binary is also the node with that exec name.
	// It becomes that node when it is started with the name as its argv[0].
	bundled func(exec string) bool
	doors   frontend.Doors
}

func (a app) host() (launcher.Host, error) {
	return launcher.CurrentHost(a.bundled, a.vocabularies(), a.doors.Hooks(), new(launch.Guard))
}

// onHost makes the RunE of a verb that cannot do without the host.
func (a app) onHost(run func(*cobra.Command, []string, launcher.Host) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		host, err := a.host()
		if err != nil {
			return err
		}
		return run(cmd, args, host)
	}
}

// failUnless is the result of a verb that has reported whether all is well.
func failUnless(ok bool) error {
	if ok {
		return nil
	}
	return frontend.Exit(exitFailed)
}

func (a app) vocabularies() policy.Vocabularies { return a.doors.Vocabularies() }

func (a app) finder() nodes.Finder { return nodes.Finder{Bundled: a.bundled, Doors: a.vocabularies()} }

// Main runs the verb that args name, or a door's alias of this name, and returns the exit status.
func Main(name string, args []string, bundled func(exec string) bool, doors frontend.Doors) int {
	for _, d := range doors {
		if alias := d.Aliases[name]; alias != nil {
			return report(&cobra.Command{Annotations: map[string]string{frontend.Launches: "true"}}, alias(args))
		}
	}
	a := app{bundled: bundled, doors: doors}
	root := &cobra.Command{
		Use:           "sharness-ai",
		Short:         "Run an agent held to one workspace and a list of sites",
		Example:       "  sharness-ai contain --sites github.com -- claude",
		Version:       release.Version(),
		RunE:          a.drawMap,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(a.verbs()...)
	root.SetHelpCommand(help())
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		root.InitDefaultHelpCmd()
		a.addCompletions(root)
	}
	root.SetArgs(args)
	parsed := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		if _, own, _ := root.Find(args); err == nil && !cmd.DisableFlagParsing { // Find has just led to cmd
			err = a.checkRepeats(cmdline.Repeated(cmd.Flags(), own))
		}
		parsed = err == nil
		if parsed && !strings.HasPrefix(cmd.Name(), cobra.ShellCompRequestCmd) {
			a.settleKilled()
		}
		return err
	}
	cmd, err := root.ExecuteC()
	if err != nil && !parsed {
		err = frontend.Usagef("%w", err)
	}
	return report(cmd, err)
}

// replaceable are the flags that an alias or a script sets, and its caller then sets again. Nobody takes two of them to add up.
var replaceable = []string{"profile", "agent", "home", "memory", "pids", "timeout", "format", "quiet", "verbose"}

func (a app) checkRepeats(repeated []string) error {
	for _, name := range repeated {
		if !slices.Contains(replaceable, name) && !a.doors.FlagInfo()[name].Replaceable {
			return cmdline.Refuse([]string{name})
		}
		say.Line(os.Stderr, "note: --%s is given twice, and the last one counts", name)
	}
	return nil
}

func (a app) verbs() []*cobra.Command {
	verbs := []*cobra.Command{
		a.contain(), a.profile(), a.run(), a.explain(), a.policy(), a.why(), a.hello(), a.doctor(), a.probe(),
		a.conformance(), a.log(), a.approve(), a.review(), a.changes(), a.undo(), a.accept(),
		a.manifest(), a.components(), a.relay(),
	}
	for _, d := range a.doors {
		verbs = append(verbs, a.door(d))
	}
	return verbs
}

func report(cmd *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[frontend.Exit](err); ok {
		return int(status)
	}
	status, hint := exitFailed, ""
	if _, ok := errors.AsType[frontend.UsageError](err); ok {
		status, hint = exitUsage, "see `"+cmd.CommandPath()+" --help`"
		if unknown, nearest, ok := strings.Cut(err.Error(), "\n\nDid you mean this?"); ok { // cobra's words, on one line
			err, hint = errors.New(unknown), "did you mean "+strings.Join(strings.Fields(nearest), " or ")+"?"
		}
	}
	launching := cmd.Annotations[frontend.Launches] != ""
	if launching {
		status = launcher.ExitRefused
	}
	if e, ok := errors.AsType[*launcher.Error](err); ok {
		hint = e.Hint
		if launching || e.Exit != launcher.ExitRefused {
			status = e.Exit
		}
	} else if refusal, ok := errors.AsType[*policy.Refusal](err); ok {
		hint = refusal.Hint
	}
	say.Line(os.Stderr, "%v", err)
	if hint != "" {
		say.Hint(os.Stderr, hint)
	}
	return status
}

// group returns a verb that only has verbs beneath it.
func group(use, short string, verbs ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return frontend.Usagef("a verb is missing") },
	}
	cmd.AddCommand(verbs...)
	return cmd
}

const mostListed = policy.MostListed

func sayLine(message string) { say.Line(os.Stderr, "%s", message) }

func sayAll(w io.Writer, prefix string, lists ...[]string) {
	for _, line := range slices.Concat(lists...) {
		say.Line(w, "%s%s", prefix, line)
	}
}

// printAll writes each of some texts on a line of a report.
func printAll(w io.Writer, prefix string, texts []string) {
	for _, text := range texts {
		fmt.Fprintln(w, prefix+say.Plain(text))
	}
}
