package sandbox

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// Reach is what the command can do with one of the host's paths, as far as the
// sandbox decides. The file's own permissions still apply.
type Reach struct {
	Read, Write, Exec bool
	// Hidden says that a mask covers the path.
	Hidden bool
	// Private says that the sandbox has a folder or file of its own in that place.
	Private bool
	// WriteBeneath says that something beneath the path can be written.
	WriteBeneath bool
	// InWritable says that the path is held by a mount inside a writable folder.
	InWritable bool
}

// Reach looks up a real path.
func (p *Plan) Reach(path string) Reach {
	t := p.tree
	m, covered := t.Covering(path)
	rights, shown := t.Shows(path)
	return Reach{
		Read: rights.Has(spec.Read | spec.Exec), Write: rights.Has(spec.Write), Exec: rights.Has(spec.Exec),
		Hidden:     covered && m.Kind == spec.Mask,
		Private:    covered && !shown && m.Kind != spec.Mask,
		InWritable: covered && !rights.Has(spec.Write) && t.InWritable(m.Path),
		WriteBeneath: slices.ContainsFunc(p.places, func(m spec.Mount) bool {
			return m.Kind == spec.Bind && m.Rights.Has(spec.Write) && policy.Within(m.Path, path)
		}),
	}
}

// Permits says what the kernel will let the command do with a real path of the
// host. To read a folder is to list it. [Plan.Reach] says what was granted, which
// can differ: this follows the rules and mounts that come of it.
func (p *Plan) Permits(path string, isDir bool) (read, write, exec bool) {
	rights := p.backend.Rights(&p.spec, path)
	if isDir {
		return rights.Has(spec.Read | spec.List), rights.Has(spec.Write), rights.Has(spec.Exec)
	}
	return rights.Has(spec.Read | spec.Exec), rights.Has(spec.Write), rights.Has(spec.Exec)
}

// Follows reports whether the host's symbolic link at a real path is there inside.
func (p *Plan) Follows(link string) bool { return p.backend.Follows(&p.spec, link) }

// Replaces reports whether the sandbox has something of its own at a real path,
// which no grant would bring the host's in place of.
func (p *Plan) Replaces(path string) bool {
	return slices.ContainsFunc(p.spec.Mounts, func(m spec.Mount) bool {
		return (m.Kind == spec.Text || m.Kind == spec.Proc || m.Kind == spec.Session) && policy.Within(path, m.Path)
	})
}
