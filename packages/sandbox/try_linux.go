package sandbox

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/cgroup"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/namespace"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spawn"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// StartInit starts the first process of a command's sandbox, before its confinement is bound. If the host
// refuses a step that this confinement needs, the error wraps [ErrNoNamespaces] and names the step.
func StartInit(c policy.Confinement, command Command) (*Init, error) {
	s := spec.Spec{Network: c.Network, HasProc: hasProc(c), Terminal: command.terminals(), Alone: command.Alone, UID: command.UID}
	namespace.WatchConnects(&s)
	command.addObserver(&s)
	s.Network.Listeners = withAnyPort(s.Network.Listeners)
	child, err := namespace.Backend{}.Spawn(&s, command.Files)
	if err != nil {
		return nil, err
	}
	// Making a cgroup can move the caller to another, and pid 1 must be forked there.
	if c.Limits.MemoryMB > 0 || c.Limits.Pids > 0 {
		child.Close()
		return nil, nil
	}
	return &Init{child}, nil
}

func hasProc(c policy.Confinement) bool {
	return slices.ContainsFunc(c.Mounts, func(m policy.Mount) bool { return m.Kind == policy.MountProc })
}

// terminals says which of the standard streams become a new terminal.
func (c Command) terminals() (is [3]bool) {
	for i := range is {
		_, err := unix.IoctlGetTermios(spawn.Descriptor(c.Files[i]), unix.TCGETS)
		is[i] = !c.Alone && err == nil
	}
	return is
}

// TryNamespaces builds an empty sandbox, and runs nothing in it. Its error is like that of [StartInit].
func TryNamespaces() error { return try() }

// TryMount is [TryNamespaces] with a FUSE mount. Its error may also wrap [ErrNoFUSE].
func TryMount() error {
	fd, err := unix.Open(namespace.FUSEDevice, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("%w: %s: %w", ErrNoFUSE, namespace.FUSEDevice, err)
	}
	unix.Close(fd)
	return try(spec.Mount{Kind: spec.Bind, Path: "/served", Dir: true, Create: true, Served: true})
}

func try(more ...spec.Mount) error {
	p := Plan{backend: namespace.Backend{}, spec: spec.Spec{
		ABI: LandlockABI(), Dir: "/", HasProc: true, Network: policy.Netns{Kind: policy.NetnsPrivate},
		Mounts: []spec.Mount{
			{Kind: spec.Dev, Path: "/dev", Dir: true, Create: true},
			{Kind: spec.Proc, Path: "/proc", Dir: true, Create: true},
		},
	}}
	p.spec.Mounts = append(p.spec.Mounts, more...)
	box, err := p.Build(NoCommand())
	if err == nil {
		box.Close()
	}
	return err
}

// CanFreeze reports whether the caller has a cgroup in which to put a command that is to be frozen.
func CanFreeze() bool {
	_, ok := cgroup.FreezerParent()
	return ok
}
