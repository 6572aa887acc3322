package cgroup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// busctl is never looked for on PATH, where an app may have written.
	busctl        = "/usr/bin/busctl"
	scopePatience = 30 * time.Second
)

// userBus returns the socket of the user's systemd, if that can delegate a controller.
func userBus(runtimeDir, mount string, c Controller) string {
	manager := filepath.Join(mount, fmt.Sprintf("user.slice/user-%[1]d.slice/user@%[1]d.service", os.Getuid()))
	bus := filepath.Join(runtimeDir, "bus")
	if _, err := os.Stat(busctl); err != nil || !filepath.IsAbs(bus) || !writable(bus) || !slices.Contains(words(manager, "cgroup.controllers"), string(c)) {
		return ""
	}
	return bus
}

// enterScope has systemd move this process to a new, delegated scope, as
// `systemd-run --user --scope -p Delegate=yes` would, and returns its folder.
// systemd removes the scope once it is empty.
func enterScope(bus, name string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), scopePatience)
	defer cancel()
	unit := name + ".scope"
	call := exec.CommandContext(ctx, busctl, "--user", "call",
		"org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager", "StartTransientUnit",
		"ssa(sv)a(sa(sv))", unit, "fail",
		"3", "PIDs", "au", "1", strconv.Itoa(os.Getpid()), "Delegate", "b", "true", "CollectMode", "s", "inactive-or-failed",
		"0")
	call.Env = []string{"XDG_RUNTIME_DIR=" + filepath.Dir(bus)}
	said, err := call.CombinedOutput()
	for ; err == nil; err = ctx.Err() { // the call only queues the job
		if dir := ownCgroups()[""].dir; filepath.Base(dir) == unit {
			return dir, nil
		}
		time.Sleep(time.Millisecond)
	}
	return "", fmt.Errorf("your systemd made no scope (%s: %w); with XDG_RUNTIME_DIR unset, resource limits hold the caps", strings.TrimSpace(string(said)), err)
}
