package sandbox

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/cgroup"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/namespace"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// TryNamespaces builds a throw-away sandbox, and runs nothing in it. If the host
// refuses a step, the error wraps [ErrNoNamespaces] and names the step.
func TryNamespaces() error { return try() }

// TryFUSE reports whether the FUSE device can be opened. Mounting it may still fail.
func TryFUSE() error {
	fd, err := unix.Open(namespace.FUSEDevice, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("%w: %s: %w", ErrNoFUSE, namespace.FUSEDevice, err)
	}
	return unix.Close(fd)
}

// TryMount is [TryNamespaces] with a FUSE mount. Its error may also wrap [ErrNoFUSE].
func TryMount() error {
	if err := TryFUSE(); err != nil {
		return err
	}
	return try(spec.Mount{Kind: spec.Bind, Path: "/served", Dir: true, Create: true, Served: true})
}

func try(more ...spec.Mount) error {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	p := Plan{backend: namespace.Backend{}, spec: spec.Spec{
		ABI: LandlockABI(), Dir: "/", Network: policy.Netns{Kind: policy.NetnsPrivate},
		Mounts: []spec.Mount{
			{Kind: spec.Dev, Path: "/dev", Dir: true, Create: true},
			{Kind: spec.Proc, Path: "/proc", Dir: true, Create: true},
		},
	}}
	p.spec.Mounts = append(p.spec.Mounts, more...)
	box, err := p.Build(Command{Files: []*os.File{null, null, null}})
	if err == nil {
		box.Close()
	}
	return err
}

// CanFreeze reports whether the caller has a cgroup in which to make a [Freezer].
func CanFreeze() bool {
	_, ok := cgroup.FreezerParent()
	return ok
}
