package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace"
	"github.com/sharness-ai/sharness-go/packages/workspace/launch"
)

func keeperOf(host launcher.Host) workspace.Keeper {
	keeper := launch.Keeper(host.Sandbox(), host.Installed)
	keeper.Tell, keeper.Progress = sayLine, sayLine
	return keeper
}

// settleKilled comes before every verb, so that nothing reads what a killed run has planted.
func (a app) settleKilled() {
	host, err := a.host()
	if err != nil {
		return // the verb reports that, if it matters
	}
	settled, err := keeperOf(host).Settle()
	if os.Getenv(wire.SessionEnv) != "" && errors.Is(err, fs.ErrPermission) {
		return // a sandbox without a private home is shut out of the person's state
	} else if err != nil {
		say.Line(os.Stderr, "warning: %v", err)
	}
	for _, r := range settled {
		if r.Undoes != "" {
			say.Line(os.Stderr, "warning: an undo in %s was cut short; `sharness-ai undo %s` goes on", r.Roots[0], r.Undoes)
		} else if waiting := r.Waiting(); len(waiting) > 0 {
			say.Line(os.Stderr, "the run %s was killed, and is now settled; what you have changed there since counts as its own", r.Name)
			heldLines(os.Stderr, realDir(host), waiting)
			say.Hint(os.Stderr, acceptHint(r.Name))
		}
	}
}

func realDir(host launcher.Host) string {
	p, _ := host.Paths.Resolve(".") // where it is, or was
	return p.Real
}

// pastRun is an open run, with what a command line says of it.
type pastRun struct {
	*workspace.Past
	host launcher.Host
	here string
	// paths are the words after the run's name, as typed.
	paths []string
}

func (p *pastRun) diffWriter() diffWriter {
	return diffWriter{here: p.here, old: p.Source(), new: p.Source(), remade: p.Remade()}
}

// openRun takes a run's name, if the first word is one, and then paths. Without a name,
// choose picks from the runs that have ended in this folder, of which the last ended last.
func openRun(host launcher.Host, args []string, choose func(k workspace.Keeper, ended []*workspace.Record, here string) (string, error)) (*pastRun, error) {
	k, p := keeperOf(host), &pastRun{host: host, here: realDir(host), paths: args}
	ended, err := k.Ended()
	if err != nil {
		return nil, err
	}
	name := ""
	if len(args) > 0 && namesSession(args[0]) {
		p.paths = args[1:]
		if name, err = namedRun(k, ended, args[0]); err != nil {
			return nil, err
		}
	}
	if name == "" {
		if name, err = choose(k, slices.DeleteFunc(ended, func(r *workspace.Record) bool { return !r.Covers(p.here) }), p.here); err != nil {
			return nil, err
		}
	}
	p.Past, err = k.Open(name)
	return p, err
}

// namesSession goes by the spelling alone: a session's name, or its start with at least the date.
func namesSession(word string) bool {
	const rest = "00010101-000000-000aaaaa"
	return word == "last" || len(word) >= len("20060102") && len(word) <= len(rest) && !audit.Started(word+rest[len(word):]).IsZero()
}

func namedRun(k workspace.Keeper, ended []*workspace.Record, word string) (string, error) {
	named := func(r *workspace.Record) bool { return strings.HasPrefix(r.Name, word) }
	matches := slices.DeleteFunc(slices.Clone(ended), func(r *workspace.Record) bool { return !named(r) })
	switch {
	case word == "last":
		return "", nil
	case len(matches) == 1:
		return matches[0].Name, nil
	case len(matches) > 1:
		return "", fmt.Errorf("%d runs start with %s, such as %s and %s", len(matches), word, matches[0].Name, matches[1].Name)
	case slices.ContainsFunc(k.Running(), named):
		return "", fmt.Errorf("the run %s has not ended", word)
	}
	return "", &policy.Refusal{
		Err:  fmt.Errorf("no run with a checkpoint is named %s", word),
		Hint: "`sharness-ai changes --list` names this folder's; for a path of that name, write ./" + word,
	}
}

// lastRun is the usual choice. It is refused if a later run goes on, which the person would mean.
func lastRun(k workspace.Keeper, ended []*workspace.Record, here string) (string, error) {
	for _, r := range k.Running() {
		if r.Covers(here) && (len(ended) == 0 || r.Started.After(ended[len(ended)-1].Ended)) {
			return "", &policy.Refusal{
				Err:  fmt.Errorf("the last run in this folder, %s, has not ended", r.Name),
				Hint: "end it first, or name an earlier one; `sharness-ai changes --list` has them",
			}
		}
	}
	if len(ended) == 0 {
		return "", &policy.Refusal{Err: fmt.Errorf("no run in %q has a checkpoint", here), Hint: "go to the run's workspace, or name its session"}
	}
	return ended[len(ended)-1].Name, nil
}

// noChangeAt words the error of [changedPaths].
func (p *pastRun) noChangeAt(err error) error {
	if errors.Is(err, errNoChange) {
		return &policy.Refusal{Err: fmt.Errorf("the run %s (%s) %w", p.Name, p.Command, err), Hint: "to mean another run, name it first; `sharness-ai changes --list` has them"}
	}
	return err
}

// earlierHint names the last run here that did change something, or is "".
func (p *pastRun) earlierHint(verb string) string {
	ended, _ := keeperOf(p.host).Ended() // it is only a hint
	for _, r := range slices.Backward(ended) {
		if r.Covers(p.here) && r.Name != p.Name && r.Changed != (workspace.Count{}) && r.Before != nil {
			return fmt.Sprintf("the last run that changed anything here was %s: `sharness-ai %s %s`", r.Command, verb, r.Name)
		}
	}
	return ""
}
