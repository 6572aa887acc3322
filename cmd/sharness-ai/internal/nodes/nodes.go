// Package nodes finds the targets that are installed and runs their programs, which
// is how a verb uses a door without importing it.
package nodes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Node is an installed target.
type Node struct {
	// Door is the target's entry in the catalogue. One that is not in it has only
	// a name and an exec.
	policy.Door
	program string
}

// Finder looks in this binary, beside it, and then on the PATH, but not where an
// app has been able to write.
type Finder struct {
	Bundled func(exec string) bool
	Doors   policy.Vocabularies
}

func (f Finder) targets() (doors []policy.Door, _ error) {
	targets, err := vocabulary.Targets(f.Doors)
	for _, t := range targets {
		doors = append(doors, t.Door())
	}
	return doors, err
}

// Installed returns the catalogue's installed targets, twins first: those of one
// vocabulary or, for "", of all.
func (f Finder) Installed(vocabulary string) ([]Node, error) {
	targets, err := f.targets()
	var twins, live []Node
	for _, target := range targets {
		switch n, ok := f.locate(target); {
		case !ok || vocabulary != "" && target.Vocabulary() != vocabulary:
		case target.Mode == policy.Twin:
			twins = append(twins, n)
		default:
			live = append(live, n)
		}
	}
	return append(twins, live...), err
}

// Find returns one target by its full name. It need not be in the catalogue.
func (f Finder) Find(name string) (Node, error) {
	targets, err := f.targets()
	if err != nil {
		return Node{}, err
	}
	target := policy.Door{Name: name, Exec: door.ExecName(name)}
	if i := slices.IndexFunc(targets, func(t policy.Door) bool { return t.Name == name }); i >= 0 {
		target = targets[i]
	}
	if n, ok := f.locate(target); ok {
		return n, nil
	}
	installed, _ := f.Installed("")
	return Node{}, &launcher.Error{
		Exit: launcher.ExitNotInstalled, Err: fmt.Errorf("%s is not installed", name),
		Hint: fmt.Sprintf("%s; installed are %s", launcher.InstallHint(f.Doors, target.Exec), Names(installed)),
	}
}

// Some is [Finder.Installed] for a door that must have a target.
func (f Finder) Some(vocabulary string) ([]Node, error) {
	if installed, err := f.Installed(vocabulary); err != nil || installed != nil {
		return installed, err
	}
	e := &launcher.Error{Exit: launcher.ExitNotInstalled, Err: fmt.Errorf("no target of the %s door is installed", vocabulary)}
	targets, _ := f.targets() // only the hint needs them
	if t := policy.DoorIn(targets, vocabulary); t != nil {
		e.Hint = "for " + t.Name + ", " + launcher.InstallHint(f.Doors, t.Exec)
	}
	return nil, e
}

// Names lists nodes for a message.
func Names(nodes []Node) string {
	var names []string
	for _, n := range nodes {
		names = append(names, strings.TrimPrefix(n.Name, "sharness."))
	}
	return strings.Join(names, ", ")
}

func (f Finder) locate(target policy.Door) (Node, bool) {
	host, err := launcher.CurrentHost(f.Bundled, f.Doors, nil, nil)
	if err != nil { // with no home there is no record of what apps have written
		host = launcher.Host{Env: os.Environ(), Bundled: f.Bundled}
	}
	program := host.Installed(target.Exec)
	return Node{target, program}, program != ""
}

// Command returns the node's program, under the node's name.
func (n Node) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, n.program, args...)
	cmd.Args[0] = n.Exec
	return cmd
}

// Output runs one of the node's commands, and returns what it printed.
func (n Node) Output(ctx context.Context, args ...string) ([]byte, error) {
	out, err := n.Command(ctx, args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s %s: %w: %s", n.Exec, args[0], err, bytes.TrimSpace(failed.Stderr))
	}
	return out, err
}

// Hello asks the program what it is, without starting it as a door.
func (n Node) Hello(ctx context.Context) (hello wire.Hello, _ error) {
	out, err := n.Output(ctx, "hello", "--session=")
	if err != nil {
		return hello, err
	}
	if err := json.Unmarshal(out, &hello); err != nil {
		return hello, fmt.Errorf("the hello of %s: %w", n.Exec, err)
	}
	return hello, nil
}

// Overview returns a door's hello with each of its installed targets, all of which
// must accept the catalogue's contract.
func (f Finder) Overview(ctx context.Context, vocabulary string) (wire.Hello, error) {
	installed, err := f.Installed(vocabulary)
	name := "sharness." + vocabulary
	overview := wire.Hello{PBP: policy.Version, Name: name, Door: name}
	for _, n := range installed {
		hello, err := n.Hello(ctx)
		if err != nil {
			return overview, err
		} else if hello.Accepts != n.Accepts {
			return overview, fmt.Errorf("%s accepts %s, but the catalogue has %s", n.Exec, hello.Accepts, n.Accepts)
		}
		if n.Name == name { // a door without targets
			return hello, nil
		}
		overview.Accepts, overview.Targets = hello.Accepts, append(overview.Targets, hello.Targets...)
	}
	return overview, err
}
