//go:build !linux

package launch

import (
	"errors"

	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// This system launches nothing, so it has no checkpoints and no reviews.
type state struct{}

func (*Guard) PlanReview([]*sandbox.Plan, string) (_, _ []string, _ error) {
	return nil, nil, errors.ErrUnsupported
}

func (*Guard) FindSecret([]*sandbox.Plan, hostpath.Resolver, func([]byte) string) error {
	return errors.ErrUnsupported
}

func (*Guard) Trust(sandbox.Host, string, []byte)                     {}
func (*Guard) HeldBy(sandbox.Host, string) string                     { return "" }
func (*Guard) Checkpoint(sandbox.Launch) error                        { return errors.ErrUnsupported }
func (*Guard) OpenView() error                                        { return errors.ErrUnsupported }
func (*Guard) Share(*sandbox.Plan) func(func(string) string) []string { return nil }
func (*Guard) Watch(func(error)) func()                               { return nil }
func (*Guard) End(bool, func(string, string))                         {}
