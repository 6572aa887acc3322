package sandbox

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// Permits says what the kernel will let the command do with a real path of the
// host. To read a folder is to list it. [Plan.Reach] says what was granted, which
// can differ: this follows the rules and mounts that come of it.
func (p *Plan) Permits(path string, isDir bool) (read, write, exec bool) {
	var rights spec.Rights
	if p.spec.Bare != nil {
		for _, rule := range p.spec.Bare.Rules {
			if policy.Within(path, rule.Path) {
				rights |= rule.Rights
			}
		}
	} else {
		rights = p.mountedRights(path)
	}
	if isDir {
		return rights.Has(spec.Read | spec.List), rights.Has(spec.Write), rights.Has(spec.Exec)
	}
	return rights.Has(spec.Read | spec.Exec), rights.Has(spec.Write), rights.Has(spec.Exec)
}

// mountedRights is what flows down Landlock's rules, less what the last mount's flags take away.
func (p *Plan) mountedRights(path string) (rights spec.Rights) {
	var last spec.Mount
	if p.spec.ListRoot {
		rights = spec.List
	}
	for _, m := range p.spec.Mounts { // a folder comes before what is beneath it
		if policy.Within(path, m.Path) {
			rights, last = rights|m.Rights, m
		}
	}
	if last.Kind == spec.Dev && slices.Contains([]string{"/null", "/zero", "/full", "/random", "/urandom", "/tty"}, path[len(last.Path):]) {
		return rights &^ spec.Exec // these are the host's own
	}
	if last.Path == "" || last.Kind != spec.Bind {
		return 0
	}
	if !last.Rights.Has(spec.Write) {
		rights &^= spec.Write
	}
	if !last.Rights.Has(spec.Exec | spec.Load) {
		rights &^= spec.Exec
	}
	return rights
}

// Follows reports whether the host's symbolic link at a real path is there inside.
func (p *Plan) Follows(link string) bool {
	last := p.mountAt(link)
	return p.spec.Bare != nil || last.Path != "" && slices.Contains([]spec.Kind{spec.Bind, spec.Link, spec.PinnedLink}, last.Kind)
}

// Replaces reports whether the sandbox has something of its own at a real path,
// which no grant would bring the host's in place of.
func (p *Plan) Replaces(path string) bool {
	return p.spec.Bare == nil && slices.ContainsFunc(p.spec.Mounts, func(m spec.Mount) bool {
		return (m.Kind == spec.Text || m.Kind == spec.Proc || m.Kind == spec.Session) && policy.Within(path, m.Path)
	})
}
