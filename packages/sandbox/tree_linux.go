package sandbox

import (
	"iter"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// tree is a sandbox's mounts by path, while they are being worked out.
type tree map[string]spec.Mount

// above yields the folders that contain p, nearest first.
func above(p string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for p != "/" {
			if p = path.Dir(p); !yield(p) {
				return
			}
		}
	}
}

// enclosing returns the mount that p's folder lies in, unless that is the root.
func (t tree) enclosing(p string) (spec.Mount, bool) {
	for dir := range above(p) {
		if m, ok := t[dir]; ok {
			return m, true
		}
	}
	return spec.Mount{}, false
}

// covering returns the mount that p is, or lies in.
func (t tree) covering(p string) (spec.Mount, bool) {
	if m, ok := t[p]; ok {
		return m, true
	}
	return t.enclosing(p)
}

// shows reports whether the host's p can be seen, and with which rights.
func (t tree) shows(p string) (spec.Rights, bool) {
	if m, ok := t.covering(p); ok && m.Kind == spec.Bind {
		return m.Rights, true
	}
	return 0, false
}

// inWritable reports whether p lies in a folder of the host that can be written.
func (t tree) inWritable(p string) bool {
	rights, _ := t.shows(path.Dir(p))
	return rights.Has(spec.Write)
}

// paths returns every path, each folder before what is beneath it.
func (t tree) paths() []string { return slices.Sorted(maps.Keys(t)) }

// inherit gives each grant the rights of the grants above it, as Landlock does,
// and drops those that add nothing.
func (t tree) inherit() {
	for _, p := range t.paths() {
		m := t[p]
		if m.Kind != spec.Bind {
			continue
		}
		for dir := range above(p) {
			if outer, ok := t[dir]; ok && outer.Kind == spec.Bind {
				m.Rights |= outer.Rights
			}
		}
		if rights, shown := t.shows(path.Dir(p)); shown && rights == m.Rights {
			delete(t, p)
		} else {
			t[p] = m
		}
	}
}

// pin mounts each writable folder above a mount onto itself. A mount point
// cannot be renamed, so what the mount covers cannot be moved out from under it.
func (t tree) pin() {
	for _, p := range t.paths() {
		outer, ok := t.enclosing(p)
		if !ok || outer.Kind != spec.Bind || !outer.Rights.Has(spec.Write) {
			continue
		}
		for dir := path.Dir(p); dir != outer.Path; dir = path.Dir(dir) {
			t[dir] = spec.Mount{Kind: spec.Bind, Path: dir, Source: dir, Dir: true, Rights: outer.Rights}
		}
	}
}

// mounts returns the finished list, without what a mask covers.
func (t tree) mounts() []spec.Mount {
	var list []spec.Mount
	for _, p := range t.paths() {
		m := t[p]
		outer, nested := t.enclosing(p)
		m.Create = !nested || outer.Kind != spec.Bind
		switch {
		case nested && (outer.Kind == spec.Mask && !outer.Passable || outer.Kind == spec.Link):
			delete(t, p)
		case !m.Create && m.Kind != spec.Bind && (m.Kind == spec.Link || !exists(p)):
			delete(t, p) // the host's own link is there, or there is no place to mount on
		default:
			list = append(list, m)
		}
	}
	return list
}

func exists(p string) bool {
	_, err := os.Lstat(p)
	return err == nil
}

var rightOf = map[policy.Access]spec.Rights{
	policy.AccessRead:    spec.Read,
	policy.AccessWrite:   spec.Write,
	policy.AccessReplace: spec.Write,
	policy.AccessExec:    spec.Exec | spec.Load,
	policy.AccessLoad:    spec.Load,
	policy.AccessList:    spec.List,
	policy.AccessConnect: spec.Connect,
	policy.AccessDevice:  spec.Device,
}

func rightsOf(access []policy.Access) (rights spec.Rights) {
	for _, a := range access {
		rights |= rightOf[a]
	}
	return rights
}
