package nodes

import (
	"context"
	"fmt"
	"time"

	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/level/l0"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Check compares the hello of each target in the catalogue with its entry there.
func (f Finder) Check(ctx context.Context) ([]l0.Check, error) {
	targets, err := f.targets()
	checks := make([]l0.Check, len(targets))
	for i, target := range targets {
		checks[i] = f.check(ctx, target)
	}
	return checks, err
}

func (f Finder) check(ctx context.Context, want policy.Door) l0.Check {
	node, installed := f.locate(want)
	if !installed {
		return l0.Check{Name: want.Name, Status: l0.Weaker, Detail: "not installed", Fix: launcher.InstallHint(f.Doors, want.Exec)}
	}
	where := node.program
	if f.Bundled(want.Exec) {
		where = "bundled"
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	check := l0.Check{Name: want.Name, Status: l0.Failed}
	switch hello, err := node.Hello(ctx); {
	case err != nil:
		check.Detail = fmt.Sprintf("%s does not answer hello: %v", where, err)
	case hello.Name != want.Name || hello.Accepts != want.Accepts || hello.Emits != want.Emits || hello.Mode != want.Mode:
		check.Detail = fmt.Sprintf("%s is %s (%s) and accepts %s, which is not what the catalogue pins", where, hello.Name, hello.Mode, hello.Accepts)
		check.Fix = "install it from the same release as sharness-ai"
	default:
		check.Status, check.Detail = l0.Good, fmt.Sprintf("%s, %s, accepts %.19s", where, hello.Mode, hello.Accepts)
	}
	return check
}
