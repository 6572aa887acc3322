package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// findWritable comes first, because it decides which links the other rows trust.
func (f *files) findWritable() error {
	roots := map[string]bool{}
	for _, m := range f.confinement.Mounts {
		if m.Kind != policy.MountBind || !rightsOf(m.Access).Has(spec.Write) {
			continue
		}
		p, err := f.resolve(m)
		if err != nil || p.Mode.Type()&fs.ModeDevice != 0 {
			continue // addGrants reports it
		}
		each, err := expandRoot(p)
		if err != nil {
			return err
		}
		for _, p := range each {
			if p.Mode.Type() != fs.ModeSymlink && !roots[p.Real] {
				roots[p.Real] = true
				f.writable = append(f.writable, p.Real)
			}
		}
	}
	earlier := f.paths.Written
	f.paths.Written = func(dir string) bool { return roots[dir] || earlier != nil && earlier(dir) }
	return nil
}

// resolve finds what a grant stands for on this host.
func (f *files) resolve(m policy.Mount) (hostpath.Path, error) {
	p, err := f.paths.Resolve(m.Path)
	if hostpath.Missing(err) && slices.Contains(f.planned, p.Real) {
		return p, nil
	}
	if slices.Contains(m.Access, policy.AccessReplace) && !isLinkError(err) && !p.Mode.IsDir() {
		return f.paths.Resolve(path.Dir(p.Real))
	}
	return p, err
}

// expandRoot turns the root into its entries, since the root inside is the sandbox's own.
func expandRoot(p hostpath.Path) ([]hostpath.Path, error) {
	if p.Real != "/" {
		return []hostpath.Path{p}, nil
	}
	entries, err := os.ReadDir("/")
	each := make([]hostpath.Path, len(entries))
	for i, entry := range entries {
		each[i] = hostpath.Path{Real: "/" + entry.Name(), Mode: entry.Type()}
	}
	return each, err
}

func (f *files) addGrants() error {
	var suspect []func() error
	for _, m := range f.confinement.Mounts {
		if m.Kind != policy.MountBind {
			continue
		}
		s, rights := subject{m.Kind, m.Path}, rightsOf(m.Access)
		f.holds[s] = f.traits.Grant
		if f.provided(f.paths.Expand(m.Path)) {
			continue
		}
		switch p, err := f.resolve(m); {
		case isLinkError(err):
			suspect = append(suspect, func() error {
				if have, _ := f.tree.Shows(p.Real); have&rights == rights {
					return nil // it leads only where the app can go anyway
				}
				return fmt.Errorf("%q cannot be granted: %w", m.Path, err)
			})
		case err == nil:
			if err := f.addGrant(p, rights); err != nil {
				return err
			}
		case rights.Has(spec.Write | spec.Connect):
			return fmt.Errorf("%q cannot be granted: %w", m.Path, errors.Unwrap(err))
		default:
			f.holds[s] = nothingToHold("not granted: " + errors.Unwrap(err).Error())
		}
	}
	f.tree.Inherit()
	for _, check := range suspect {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// provided reports whether the sandbox has a p of its own, which a grant of the
// host's must not replace.
func (f *files) provided(p string) bool {
	m, ok := f.tree.Covering(p)
	if !ok || m.Kind != spec.Dev {
		return ok && (m.Kind == spec.Proc || m.Kind == spec.Session)
	}
	own := []string{"null", "zero", "full", "random", "urandom", "tty", "pts", "ptmx", "fd", "stdin", "stdout", "stderr"}
	return p == m.Path || slices.ContainsFunc(own, func(name string) bool { return policy.Within(p, m.Path+"/"+name) })
}

func (f *files) addGrant(granted hostpath.Path, rights spec.Rights) error {
	if policy.Within(granted.Real, f.host.State) {
		return fmt.Errorf("%q cannot be granted: it is part of SHarness's own state", granted.Real)
	}
	each, err := expandRoot(granted)
	if err != nil {
		return err
	}
	f.links = append(f.links, granted.Links...)
	for _, p := range each {
		have, taken := f.tree[p.Real]
		private := taken && have.Kind != spec.Bind
		// A private folder gives way only to a grant that names it.
		if p.Mode.Type() == fs.ModeSymlink || f.provided(p.Real) || private && granted.Real == "/" {
			continue
		}
		m := spec.Mount{Kind: spec.Bind, Path: p.Real, Source: p.Real, Dir: p.Mode.IsDir(), Rights: rights}
		if !private {
			m.Rights |= have.Rights
		}
		f.tree[p.Real] = m
	}
	return nil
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
