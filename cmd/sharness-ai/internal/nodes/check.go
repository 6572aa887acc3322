package nodes

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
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

// CheckDoors says of each door of a manifest whether this host has the node that
// it pins. Only the catalogue's programs are asked: any other is a policy's
// choice, and never runs outside a sandbox.
func (f Finder) CheckDoors(ctx context.Context, host launcher.Host, doors []policy.Door) ([]l0.Check, error) {
	targets, err := f.targets()
	checks := make([]l0.Check, len(doors))
	for i, door := range doors {
		if door.IsRemote() {
			checks[i] = l0.Check{Name: door.Name, Status: l0.Weaker, Detail: "it is at " + door.URL + ", so its hashes and rows are checked at launch, and on every call"}
			continue
		}
		program := host.Installed(door.Exec)
		if strings.Contains(door.Exec, "/") {
			program = host.Paths.Expand(door.Exec)
		}
		check := l0.Check{Name: door.Name, Status: l0.Failed, Detail: door.Exec + " is not installed", Fix: launcher.InstallHint(f.Doors, door.Exec)}
		switch info, err := os.Stat(program); {
		case err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 && !f.Bundled(door.Exec):
			if strings.Contains(door.Exec, "/") {
				check.Detail, check.Fix = "there is no program at "+door.Exec, ""
			}
		case slices.ContainsFunc(targets, func(t policy.Door) bool { return t.Exec == door.Exec }):
			check = f.check(ctx, door)
			if check.Fix != "" {
				check.Detail = strings.Replace(check.Detail, "the catalogue", "the manifest", 1)
				check.Fix = "`sharness-ai components --format json` has this release's hashes"
			}
		default:
			check.Status, check.Detail, check.Fix = l0.Weaker, program+" is not in the catalogue, so its hash is checked only at launch, in its sandbox", ""
		}
		checks[i] = check
	}
	return checks, err
}
