package sandbox

import (
	"iter"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// reindex begins a step that looks beneath many paths, which would otherwise pass
// over the whole tree for each. The step must add its mounts with put.
func (f *files) reindex() {
	f.index = map[string][]string{}
	for at := range f.tree {
		f.note(at)
	}
}

func (f *files) note(at string) {
	f.index[at] = append(f.index[at], at)
	for dir := range spec.Above(at) {
		f.index[dir] = append(f.index[dir], at)
	}
}

func (f *files) put(m spec.Mount) {
	if _, known := f.tree[m.Path]; !known {
		f.note(m.Path)
	}
	f.tree[m.Path] = m
}

// within yields the mounts at p and beneath it. They may be changed or deleted meanwhile.
func (f *files) within(p string) iter.Seq2[string, spec.Mount] {
	return func(yield func(string, spec.Mount) bool) {
		for _, at := range f.index[p] {
			if m, ok := f.tree[at]; ok && !yield(at, m) {
				return
			}
		}
	}
}
