package launcher

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/door/program"
	"github.com/sharness-ai/sharness-go/packages/door/release"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/launcher/inputs"
	"github.com/sharness-ai/sharness-go/packages/launcher/state"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// Host is the caller's surroundings, and what its program is made of.
type Host struct {
	Paths hostpath.Resolver
	State state.Dir
	Env   []string
	// Bundled reports whether this binary is also the node with that exec name.
	Bundled func(exec string) bool
	// Doors has each door's vocabulary, for whoever reads a policy for this host.
	Doors policy.Vocabularies
	// Hooks has each door's part of a launch, by its vocabulary.
	Hooks map[string]hook.Hook
	// Workspace is needed by [Run] and [Inspect].
	Workspace Workspace
	// Bare does without namespaces, and does not try them first.
	Bare bool
	// HomeOf, if set, is the real folder that selects the lasting home, in place of the workspace.
	HomeOf string
}

// CurrentHost describes this process's surroundings. It creates nothing.
func CurrentHost(bundled func(exec string) bool, doors policy.Vocabularies, hooks map[string]hook.Hook, workspace Workspace) (Host, error) {
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		return Host{}, errors.New("HOME must be set to an absolute path")
	}
	dir, err := os.Getwd()
	if err != nil {
		return Host{}, fmt.Errorf("the working directory is gone: %w", err)
	}
	stateDir, err := audit.StateDir()
	if err != nil {
		return Host{}, err
	}
	h := Host{State: state.Dir(stateDir), Env: os.Environ(), Bundled: bundled, Doors: doors, Hooks: hooks, Workspace: workspace}
	h.Paths = hostpath.Resolver{Home: filepath.Clean(home), Dir: dir, Written: h.State.Written}
	return h, nil
}

// Getenv returns one of the caller's variables.
func (h Host) Getenv(name string) string { return policy.EnvValue(h.Env, name) }

// Sandbox returns the host as a sandbox is bound to it, apart from what a document adds.
func (h Host) Sandbox() sandbox.Host {
	dir, _ := h.Paths.Resolve(string(h.State)) // where it is, or would be
	return sandbox.Host{
		Paths: h.Paths, State: dir.Real, Homes: filepath.Join(dir.Real, "homes"),
		HomeOf: h.HomeOf, Env: h.Env, ABI: sandbox.LandlockABI(), Bare: h.Bare,
	}
}

// PathsFor returns the resolver for a chain. What a layer takes away at "." it also
// takes away in the workspace, or a launch from elsewhere would escape it.
func (h Host) PathsFor(c chain.Chain) hostpath.Resolver {
	paths := h.Paths
	if m := chain.Body[*policy.Manifest](c); m != nil && m.App.Workspace != "" {
		workspace, _ := paths.Resolve(m.App.Workspace) // the launch refuses a bad one
		if dir, _ := paths.Resolve("."); dir.Real != workspace.Real {
			paths.Workspace, paths.InWorkspace = workspace.Real, chain.RelativeMasks(m)
		}
	}
	return paths
}

// Inputs returns the guard of the files that the caller's policies are read from.
func (h Host) Inputs() inputs.Guard {
	return inputs.Guard{State: h.State, Paths: h.Paths, Own: func(path string, text []byte) {
		if h.Workspace != nil {
			h.Workspace.Trust(h.Sandbox(), path, text)
		}
	}}
}

// Installed returns the program to start for a node, under the node's name, or "".
// It is to run outside any sandbox, so any that an app could have written is passed over.
func (h Host) Installed(exec string) string {
	if h.Bundled(exec) {
		self, _ := os.Executable() // "" if it cannot be found
		return self
	} else if filepath.Base(exec) != exec {
		return ""
	}
	found, _ := program.Find(exec, h.Getenv("PATH"), func(path string, _ bool) (string, error) {
		p, err := h.Paths.Resolve(path)
		if h.Paths.Tainted(p.Real) {
			err = os.ErrPermission
		}
		return p.Real, err
	})
	return found
}

// InstallHint says how to get a node's program: for one of this project's, with the command.
func InstallHint(doors policy.Vocabularies, exec string) string {
	targets, _ := vocabulary.Targets(doors) // compiling reports a fault in them
	if slices.ContainsFunc(targets, func(t policy.Target) bool { return t.Exec == exec }) {
		return "run " + release.InstallCommand(exec) + ", and have the program beside sharness-ai or on PATH"
	}
	return "put " + exec + " beside sharness-ai or on PATH"
}
