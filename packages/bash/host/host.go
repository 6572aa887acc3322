// Package bashhost is the bash door's part of a launch: it says how far the app needs
// the door to run a program. The launcher starts the commands.
package bashhost

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	bashrules "github.com/sharness-ai/sharness-go/packages/bash/rules"
	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	argsNote   = "the door checks the words that it is sent; a script or a descendant can run the same command unseen"
	loaderNote = "without namespaces, any readable program can be run through the dynamic loader"
)

var heldButForLoader = policy.Hold{HeldBy: "landlock", Barrier: policy.Setting, Note: loaderNote}

// Hook is the bash door's.
type Hook struct{}

// Attach implements [hook.Hook].
func (Hook) Attach(s *hook.Session, n *hook.Node) hook.Door {
	return &door{Node: n, session: s, isShell: s.Mechanisms.Processes[0].DoorShell}
}

type door struct {
	*hook.Node
	session *hook.Session
	// isShell says that the door is the app's shell. Otherwise the app's grants are the
	// commands' too, and shared is the hold of the door's rows.
	isShell bool
	shared  policy.Hold
}

func (d *door) Bind() error {
	d.shared = d.holdShared()
	d.shared.HeldBy = d.Door.Name
	for _, row := range d.Door.Rows {
		if row.Op == bashrules.OpArgs {
			d.Warnings = append(d.Warnings, fmt.Sprintf("the row %q is only an expectation: %s", row.Op+" "+policy.Op(row.Resource), argsNote))
		}
	}
	if d.session.Bare && d.isShell {
		d.Warnings = append(d.Warnings, "the bash door is not the app's only shell: "+loaderNote+", still within the app's grants")
	}
	return nil
}

func (d *door) Hold(row policy.Row, usual policy.Hold) policy.Hold {
	switch {
	case row.Op == policy.OpExec && d.session.Bare:
		return heldButForLoader
	case row.Op == bashrules.OpArgs:
		return policy.Hold{HeldBy: d.Door.Name, Barrier: policy.Expectation, Note: argsNote}
	case !d.isShell:
		return d.shared
	}
	return usual
}

func (d *door) HoldApp(row policy.Row) (_ policy.Hold, ok bool) {
	return heldButForLoader, row.Op == policy.OpExec && d.session.Bare && d.isShell
}

func (*door) Uncovered(policy.Row) string { return "what a command does within its profile's grants" }

// holdShared says whether an app that shares its grants with the commands needs
// the door to run them. It does if it can run only single programs of its own, as
// it can with exclusive grants.
func (d *door) holdShared() policy.Hold {
	open := policy.Hold{Barrier: policy.Setting, Note: `the app can run programs without the door, unless the grants are "exclusive"`}
	m := d.session.Manifest
	if m == nil || len(m.Commands) == 0 || m.App.ExecReadable {
		return open
	}
	var theirs []os.FileInfo
	for _, profile := range m.Commands {
		theirs = slices.AppendSeq(theirs, maps.Values(d.programs(profile.Sandbox)))
	}
	var own []string
	for path, program := range d.programs(m.App) {
		if program.IsDir() || slices.ContainsFunc(theirs, func(t os.FileInfo) bool { return os.SameFile(program, t) }) {
			return open
		}
		own = append(own, path)
	}
	slices.Sort(own)
	switch {
	case d.session.Bare:
		return policy.Hold{Barrier: policy.Setting, Note: loaderNote}
	case own == nil:
		return policy.Hold{Barrier: policy.Boundary}
	}
	return policy.Hold{Barrier: policy.Boundary, Note: "the app itself runs only " + strings.Join(own, ", ")}
}

// programs returns the files and folders of this host that a sandbox's rows let it run.
func (d *door) programs(app policy.App) map[string]os.FileInfo {
	found := map[string]os.FileInfo{}
	for _, row := range app.Rows {
		if row.Op != policy.OpExec {
			continue
		}
		if info, err := os.Stat(d.session.Paths.Expand(row.Resource)); err == nil {
			found[row.Resource] = info
		}
	}
	return found
}
