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

func (p *Plan) tree() tree {
	t := make(tree, len(p.spec.Mounts))
	for _, m := range p.spec.Mounts {
		t[m.Path] = m
	}
	return t
}

// Reach looks up a real path.
func (p *Plan) Reach(path string) Reach {
	t := p.tree()
	m, covered := t.covering(path)
	rights, shown := t.shows(path)
	return Reach{
		Read: rights.Has(spec.Read | spec.Exec), Write: rights.Has(spec.Write), Exec: rights.Has(spec.Exec),
		Hidden:     covered && m.Kind == spec.Mask,
		Private:    covered && !shown && m.Kind != spec.Mask,
		InWritable: covered && !rights.Has(spec.Write) && t.inWritable(m.Path),
		WriteBeneath: slices.ContainsFunc(p.spec.Mounts, func(m spec.Mount) bool {
			return m.Kind == spec.Bind && m.Rights.Has(spec.Write) && policy.Within(m.Path, path)
		}),
	}
}
