package launcher

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// The target that can serve a mount.
const (
	diskNode = "sharness.fs.disk"
	diskExec = "sharness-ai-fs-disk"
	diskRole = "fs/disk"
)

// serving decides what the app and its commands get as FUSE mounts. The documents
// stay as they are: a mount gives only what the app's edge to the door gives
// already.
func serving(m *policy.Mechanisms, h Host) (s sandbox.Serving) {
	for _, p := range m.Processes[1:] {
		d := p.Door
		edge := slices.ContainsFunc(m.Edges, func(e policy.Edge) bool { return e.From == policy.RoleApp && e.To == p.Role })
		for _, need := range d.Needs {
			if edge && d.Name == diskNode && d.Exec == diskExec && d.Root == "/" && need.Op == policy.OpWrite {
				s.Guarded = append(s.Guarded, need.Resource)
			}
		}
	}
	if s.Guarded == nil || h.Bare || h.noFUSE || !h.Bundled(diskExec) || reviews(m) || sandbox.TryFUSE() != nil {
		return sandbox.Serving{}
	}
	return s
}

// reviews reports whether the app or one of its commands has a folder under review.
func reviews(m *policy.Mechanisms) bool {
	return slices.ContainsFunc(append(m.Processes[:1:1], m.Commands...), func(c policy.Confinement) bool {
		return slices.ContainsFunc(c.Mounts, func(mount policy.Mount) bool { return mount.Kind == policy.MountReview })
	})
}

// appHost is the host as the app and its commands are bound to it.
func (b *binding) appHost() sandbox.Host {
	host := b.host
	host.Serving = b.serving
	return host
}

// buildUnserved binds the chain again, for a host whose FUSE device opens but does not mount.
func (s *session) buildUnserved() error {
	s.Host.noFUSE = true
	report, err := bind(s.Chain, s.Host)
	if err != nil {
		return err
	}
	s.report = report
	return s.build()
}

func (all plans) served() (mounts []sandbox.ServedMount) {
	for _, p := range all {
		mounts = append(mounts, p.Served()...)
	}
	return mounts
}

// serves reports whether a listener is this node's.
func (n *node) serves(l sandbox.Listener) bool {
	if l.Mount == nil {
		return l.Door == n.door.Role()
	}
	return n.door.Role() == diskRole
}

// describeMounts tells the manifest's disk target what it must know of the app's view.
func (n *node) describeMounts(config *startup.Config) {
	s := n.session
	if n.door.Exec != diskExec || n.program != sandbox.Self || n.door.Root != "/" {
		return
	}
	for _, m := range s.report.everyone().served() {
		if !m.Dir {
			config.InPlace = append(config.InPlace, m.Path)
		}
	}
	for _, m := range s.mechanisms.Processes[0].Mounts {
		if m.Kind == policy.MountHide {
			for _, pattern := range s.report.host.Paths.Patterns(m.Path) {
				config.Hidden = append(config.Hidden, realPattern(s.report.host.Paths, pattern))
			}
		}
	}
}

// realPattern follows the links in the part of a pattern that has no wildcard.
func realPattern(paths hostpath.Resolver, pattern string) string {
	folder, rest := paths.SplitPattern(pattern)
	if p, _ := paths.Resolve(folder); p.Real != "" { // where it is, or would be
		folder = p.Real
	}
	return path.Join(policy.QuotePattern(folder), rest)
}

// give hands the node one of its listeners. The launcher keeps no copy of a FUSE
// device, so that a mount fails as soon as its door is gone.
func (n *node) give(l sandbox.Listener) error {
	if l.Mount == nil {
		return n.link.Give(l.Face, l.Socket)
	}
	defer l.Socket.Close()
	return n.link.GiveMount(startup.Mount{Device: l.Socket, Path: l.Mount.Path, Known: l.Mount.Known})
}

// lendMount gives a door one mount of a command, at its first use.
func (s *session) lendMount(ctx context.Context, l sandbox.Listener) {
	defer l.Socket.Close()
	door := s.byRole[diskRole]
	if door == nil || (&node{listeners: []sandbox.Listener{l}, ctx: ctx, wanted: ctx}).awaitUse() != nil {
		return
	}
	door.wake()
	select {
	case <-door.ready:
		if err := door.give(l); err != nil {
			s.record(audit.Entry{Role: policy.RoleLauncher, Subject: policy.RoleBash, Op: "mount", Resource: l.Mount.Path, Reason: err.Error()})
		}
	case <-door.done:
	case <-ctx.Done():
	}
}

// holdHidden answers for a pattern that lies in a guarded folder that is mounted.
func (b *binding) holdHidden(row policy.Row) (_ policy.Hold, ok bool) {
	if row.Op != policy.OpHide || row.Subject != "" {
		return policy.Hold{}, false
	}
	pattern := realPattern(b.host.Paths, row.Resource)
	ok = slices.ContainsFunc(b.app.Served(), func(m sandbox.ServedMount) bool {
		return strings.HasPrefix(pattern, policy.QuotePattern(m.Path)+"/")
	})
	hold := policy.Hold{HeldBy: diskNode, Barrier: policy.Boundary}
	if folder, _ := b.host.Paths.SplitPattern(pattern); ok && b.app.Reach(folder).InWritable {
		hold.Barrier, hold.Note = policy.Setting, "it lies in a guarded folder, whose mount is lost if the host replaces the folder"
	}
	return hold, ok
}
