package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/stage"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// ErrNoFUSE is wrapped by the errors of [TryFUSE] and [Plan.Build] when the host
// gives this user no FUSE mounts.
var ErrNoFUSE = errors.New("FUSE is not usable")

// TryFUSE reports whether the FUSE device can be opened. Mounting it may still fail.
func TryFUSE() error {
	fd, err := unix.Open(stage.FUSEDevice, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("%w: %s: %w", ErrNoFUSE, stage.FUSEDevice, err)
	}
	return unix.Close(fd)
}

// Serving says which of a confinement's mounts become FUSE mounts. The caller must
// then answer each [Listener] that has a Mount, or close it.
type Serving struct {
	// Guarded has paths of read-only mounts, as the document writes them.
	Guarded []string
}

// ServedMount describes a FUSE connection. Its INIT has been answered.
type ServedMount struct {
	// Path is a real path.
	Path string
	Dir  bool
	// Known has the paths beneath it that the kernel has been told of. The first is node 2.
	Known []string
}

// Served returns the plan's FUSE mounts.
func (p *Plan) Served() []ServedMount { return servedIn(&p.spec) }

func servedIn(s *spec.Spec) (all []ServedMount) {
	for _, m := range s.Mounts {
		if !m.Served {
			continue
		}
		served := ServedMount{Path: m.Path, Dir: m.Dir}
		for _, known := range s.KnownIn(m) {
			served.Known = append(served.Known, known.Path)
		}
		all = append(all, served)
	}
	return all
}

func (b *Sandbox) collectDevices(mounts []ServedMount) error {
	for _, m := range mounts {
		fds, err := b.expect(wire.Device)
		if err != nil {
			return err
		}
		b.listeners = append(b.listeners, Listener{Socket: os.NewFile(uintptr(fds[0]), "fuse"), Mount: &m})
	}
	return nil
}

// addServed comes after the masks, which have made the guarded paths read-only.
func (f *files) addServed() {
	f.reindex()
	for _, m := range f.confinement.Mounts {
		if m.Kind == policy.MountGit {
			f.holds[subject{m.Kind, m.Path}] = f.holdGit(m.Path)
		} else if m.Kind == policy.MountReadOnly && slices.Contains(f.host.Serving.Guarded, m.Path) {
			f.serveGuarded(m.Path)
		}
	}
}

func (f *files) serveGuarded(written string) {
	p, err := f.paths.Resolve(written)
	rights, _ := f.tree.shows(p.Real)
	if err == nil && rights.Has(spec.Read) && (p.Mode.IsDir() || p.Mode.IsRegular()) {
		f.tree[p.Real] = spec.Mount{Kind: spec.Bind, Path: p.Real, Source: written, Dir: p.Mode.IsDir(), Rights: rights, Served: true}
	}
}

// holdGit answers for a git row. The sandbox does nothing for it: the launcher's checkpoint does.
func (f *files) holdGit(written string) policy.Hold {
	p, err := f.paths.Resolve(written)
	if err != nil {
		return policy.Hold{HeldBy: "nothing", Barrier: policy.Expectation, Note: err.Error()}
	}
	if rights, _ := f.tree.shows(p.Real); !rights.Has(spec.Write) {
		return f.heldOutright()
	}
	return policy.Hold{
		HeldBy: "checkpoint", Barrier: policy.Setting,
		Note: "what git would run is set aside a moment after it is written, and a commit can carry anything",
	}
}

// clearServed removes the masks and pins from served mounts. Each would be a way
// around the door or would refuse in its place, and the door's own sandbox has the masks.
func (f *files) clearServed() {
	for _, p := range f.tree.paths() {
		m := f.tree[p]
		outer, _ := f.tree.enclosing(p)
		addsNothing := m.Kind == spec.Bind && m.Rights&^outer.Rights == 0
		if outer.Served && (m.Kind == spec.Mask || m.Kind == spec.PinnedLink || addsNothing) {
			delete(f.tree, p)
		}
	}
}
