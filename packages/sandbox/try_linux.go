package sandbox

import (
	"os"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// TryNamespaces builds a throw-away sandbox, and runs nothing in it. If the host
// refuses a step, the error wraps [ErrNoNamespaces] and names the step.
func TryNamespaces() error { return try() }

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
	p := Plan{spec: spec.Spec{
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
