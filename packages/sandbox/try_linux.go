package sandbox

import (
	"os"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// TryNamespaces builds a throw-away sandbox, and runs nothing in it. If the host
// refuses a step, the error wraps [ErrNoNamespaces] and names the step.
func TryNamespaces() error {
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
	box, err := p.Build(Command{Files: []*os.File{null, null, null}})
	if err == nil {
		box.Close()
	}
	return err
}
