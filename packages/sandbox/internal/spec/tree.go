package spec

import (
	"iter"
	"maps"
	"path"
	"slices"
)

// Tree is a sandbox's mounts by path, while they are being worked out.
type Tree map[string]Mount

// Above yields the folders that contain p, nearest first. A relative path ends at ".".
func Above(p string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path.Dir(p); dir != p && yield(dir); dir = path.Dir(p) {
			p = dir
		}
	}
}

// Enclosing returns the mount that p's folder lies in, unless that is the root.
func (t Tree) Enclosing(p string) (Mount, bool) {
	for dir := range Above(p) {
		if m, ok := t[dir]; ok {
			return m, true
		}
	}
	return Mount{}, false
}

// Covering returns the mount that p is, or lies in.
func (t Tree) Covering(p string) (Mount, bool) {
	if m, ok := t[p]; ok {
		return m, true
	}
	return t.Enclosing(p)
}

// Shows reports whether the host's p can be seen, and with which rights.
func (t Tree) Shows(p string) (Rights, bool) {
	if m, ok := t.Covering(p); ok && m.Kind == Bind {
		return m.Rights, true
	}
	return 0, false
}

// InWritable reports whether p lies in a folder of the host that can be written.
func (t Tree) InWritable(p string) bool {
	rights, _ := t.Shows(path.Dir(p))
	return rights.Has(Write)
}

// Paths returns every path, each folder before what is beneath it.
func (t Tree) Paths() []string { return slices.Sorted(maps.Keys(t)) }

// Inherit gives each grant the rights of the grants above it, as Landlock does,
// and drops those that add nothing.
func (t Tree) Inherit() {
	for _, p := range t.Paths() {
		m := t[p]
		if m.Kind != Bind {
			continue
		}
		for dir := range Above(p) {
			if outer, ok := t[dir]; ok && outer.Kind == Bind {
				m.Rights |= outer.Rights
			}
		}
		if rights, shown := t.Shows(path.Dir(p)); shown && rights == m.Rights {
			delete(t, p)
		} else {
			t[p] = m
		}
	}
}

// Folders returns the folders of the host that are granted.
func (t Tree) Folders() (folders []string) {
	for _, m := range t {
		if m.Kind == Bind && m.Dir {
			folders = append(folders, m.Path)
		}
	}
	return folders
}
