package l0

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Doctor checks the host, then the hello of each target in the catalogue that is installed.
func Doctor(host launcher.Host) ([]Check, error) {
	targets, err := l3.Targets()
	checks := hostChecks(host)
	for _, target := range targets {
		checks = append(checks, checkTarget(host, target))
	}
	return checks, err
}

func checkTarget(host launcher.Host, want policy.Door) Check {
	check := Check{Name: want.Name, Status: Failed}
	program, where := host.Installed(want.Exec), "bundled"
	if program == "" {
		return Check{Name: want.Name, Status: Weaker, Detail: "not installed", Fix: "`make install` installs it"}
	}
	if !host.Bundled(want.Exec) {
		where = program
	}
	switch hello, err := askHello(host, program, want.Exec); {
	case err != nil:
		check.Detail = fmt.Sprintf("%s does not answer hello: %v", where, err)
	case hello.Name != want.Name || hello.Accepts != want.Accepts || hello.Emits != want.Emits || hello.Mode != want.Mode:
		check.Detail = fmt.Sprintf("%s is %s (%s) and accepts %s, which is not what the catalogue pins", where, hello.Name, hello.Mode, hello.Accepts)
		check.Fix = "install it from the same release as sharness-ai"
	default:
		check.Status, check.Detail = Good, fmt.Sprintf("%s, %s, accepts %.19s", where, hello.Mode, hello.Accepts)
	}
	return check
}

func askHello(host launcher.Host, program, name string) (hello wire.Hello, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "hello")
	cmd.Args[0], cmd.WaitDelay, cmd.Stderr = name, time.Second, os.Stderr
	// With a session it would answer for the session's door, not for itself.
	cmd.Env = slices.DeleteFunc(slices.Clone(host.Env), func(entry string) bool { return strings.HasPrefix(entry, wire.SessionEnv+"=") })
	output, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(output, &hello)
	}
	return hello, err
}
