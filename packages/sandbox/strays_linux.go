package sandbox

import (
	"path"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// Stray is something that a command wrote in a private folder, at a path that reads
// as one of the host's.
type Stray struct {
	// Path is where it seemed to be.
	Path string
	// Kept is where it is on the host, or "" if it ended with the sandbox.
	Kept string
}

// findPrivateFolders chooses where the supervisor looks for strays: in the home, and in
// the private folders on the way to the workspace. In those that tools fill as a matter of
// course, /tmp and the home's dot folders, it looks only beside the workspace.
func (f *files) findPrivateFolders() {
	if b := f.spec.Bare; b != nil { // the rest is the host's, and refused
		if b.Home != "" {
			f.spec.Private = []string{b.Home}
		}
		return
	}
	if f.spec.Home != "" {
		f.spec.Private = []string{f.spec.Home}
	}
	if f.workspace == "" {
		return
	}
	for dir := range above(f.workspace) {
		m, _ := f.tree.covering(dir)
		routine := dir == m.Path || strings.HasPrefix(dir, m.Path+"/.")
		if (m.Kind == spec.Home || m.Kind == spec.Scratch) && dir != f.spec.Home && (!routine || dir == path.Dir(f.workspace)) {
			f.spec.Private = append(f.spec.Private, dir)
		}
	}
}

// strays says where the supervisor's finds really are.
func (p *Plan) strays(found []string) (all []Stray) {
	home := p.spec.Home
	if p.spec.Bare != nil {
		home = p.spec.Bare.Home
	}
	for _, at := range found {
		s := Stray{Path: at}
		if home != "" && policy.Within(at, home) && (p.spec.Bare != nil || p.mountAt(at).Path == home) {
			if s.Path = "~" + at[len(home):]; p.home != "" {
				s.Kept = p.home + at[len(home):]
			}
		}
		all = append(all, s)
	}
	return all
}

// mountAt returns the mount that a path is, or lies in.
func (p *Plan) mountAt(at string) (last spec.Mount) {
	for _, m := range p.spec.Mounts { // a folder comes before what is beneath it
		if policy.Within(at, m.Path) {
			last = m
		}
	}
	return last
}
