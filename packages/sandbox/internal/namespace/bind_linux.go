package namespace

import (
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// Complete makes a mount of each place in the tree, and a Landlock rule of each mount.
func (Backend) Complete(d *spec.Draft) ([]spec.Mount, error) {
	if err := addWorktrees(d); err != nil {
		return nil, err
	}
	pin(d.Tree)
	clearServed(d)
	s := d.Spec
	s.Mounts = d.Settle()
	keepReadSeparate(d)
	findPrivateFolders(d)
	for _, m := range s.Mounts {
		s.Rules = append(s.Rules, spec.Rule{Path: m.Path, Dir: m.Dir, Rights: m.KernelRights()})
		if m.Kind == spec.Session {
			s.Session = m.Path
		}
	}
	s.HomeAt, s.DenyTCP = s.Home, s.Network.Kind == policy.NetnsPorts
	WatchConnects(s)
	return s.Mounts, nil
}

// WatchConnects has each connect handed to the supervisor, if the document has a listener on any port.
func WatchConnects(s *spec.Spec) {
	if hasAnyPort(s) {
		s.Filters = append(slices.Clip(s.Filters), spec.FilterConnects)
	}
}

// pin mounts each writable folder above a mount onto itself. A mount point
// cannot be renamed, so what the mount covers cannot be moved out from under it.
func pin(t spec.Tree) {
	for _, p := range t.Paths() {
		outer, ok := t.Enclosing(p)
		if !ok || outer.Kind != spec.Bind || !outer.Rights.Has(spec.Write) {
			continue
		}
		for dir := path.Dir(p); dir != outer.Path; dir = path.Dir(dir) {
			t[dir] = spec.Mount{Kind: spec.Bind, Path: dir, Source: dir, Dir: true, Rights: outer.Rights}
		}
	}
}

// clearServed removes the masks and pins from served mounts. Each would be a way
// around the door or would refuse in its place, and the door's own sandbox has the masks.
func clearServed(d *spec.Draft) {
	for _, p := range d.Tree.Paths() {
		m := d.Tree[p]
		outer, _ := d.Tree.Enclosing(p)
		addsNothing := m.Kind == spec.Bind && m.Rights&^outer.Rights == 0
		if outer.Served && (m.Kind == spec.Mask || m.Kind == spec.PinnedLink || addsNothing) {
			delete(d.Tree, p)
		}
	}
}

// keepReadSeparate stops a grant without read from getting it from above.
// Landlock's rights flow down through mounts, and no mount flag takes read away.
func keepReadSeparate(d *spec.Draft) {
	d.Spec.ListRoot = true
	unreadable := map[string]bool{}
	for _, m := range d.Spec.Mounts {
		if m.Kind != spec.Bind || m.Rights.Has(spec.Read) {
			continue
		}
		d.Spec.ListRoot = d.Spec.ListRoot && (!m.Dir || m.Rights.Has(spec.List))
		if m.Rights.Has(spec.Write) && !m.Rights.Has(spec.Exec) {
			for dir := range spec.Above(m.Path) {
				unreadable[dir] = true
			}
		}
	}
	for i, m := range d.Spec.Mounts {
		if unreadable[m.Path] && m.Kind != spec.Bind {
			d.Spec.Mounts[i].Rights &^= spec.Read | spec.Exec
		}
	}
}

// findPrivateFolders chooses where the supervisor looks for writes: in the home, and in
// the private folders on the way to the workspace. In those that tools fill as a matter of
// course, /tmp and the home's dot folders, it looks only beside the workspace.
func findPrivateFolders(d *spec.Draft) {
	if d.Spec.Home != "" {
		d.Spec.Private = []string{d.Spec.Home}
	}
	if d.Workspace == "" {
		return
	}
	for dir := range spec.Above(d.Workspace) {
		m, _ := d.Tree.Covering(dir)
		routine := dir == m.Path || strings.HasPrefix(dir, m.Path+"/.")
		if (m.Kind == spec.Home || m.Kind == spec.Scratch) && dir != d.Spec.Home && (!routine || dir == path.Dir(d.Workspace)) {
			d.Spec.Private = append(d.Spec.Private, dir)
		}
	}
}
