package rig

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

// Command returns a command as the world's user would start it, in a session of its own.
func (w *World) Command(program string, args ...string) *exec.Cmd {
	w.t.Helper()
	path := w.Path(program)
	if !strings.Contains(program, "/") {
		path = lookPath(w.path(), program)
		if path == "" {
			testskip.Missing(w.t, program)
		}
	}
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = w.Dir, append(slices.Clone(w.Env), "PWD="+w.Dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if w.UID != os.Getuid() {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(w.UID), Gid: uint32(w.GID)}
	}
	if w.Host != ThisHost {
		wrap(cmd, w.Host, w.UID, w.GID)
	}
	return cmd
}

// Exec runs a program to its end, with nothing on its standard input.
func (w *World) Exec(program string, args ...string) *Result {
	w.t.Helper()
	return w.Start(program, args...).Wait()
}

// Sh runs a script outside any sandbox. Like every script here, it stops at the first failure.
func (w *World) Sh(script string) *Result {
	w.t.Helper()
	return w.Exec("sh", "-ec", script)
}

// Sharness runs sharness-ai.
func (w *World) Sharness(args ...string) *Result {
	w.t.Helper()
	return w.Exec(Binary(), args...)
}

// Contain runs a script under `sharness-ai contain`.
func (w *World) Contain(script string, flags ...string) *Result {
	w.t.Helper()
	return w.StartContain(script, flags...).Wait()
}

// StartContain starts what [World.Contain] runs.
func (w *World) StartContain(script string, flags ...string) *Process {
	w.t.Helper()
	return w.Start(Binary(), slices.Concat([]string{"contain"}, flags, []string{"--", "sh", "-ec", script})...)
}

// Run runs a script under `sharness-ai run` and a policy file.
func (w *World) Run(policy, script string, flags ...string) *Result {
	w.t.Helper()
	return w.StartRun(policy, script, flags...).Wait()
}

// StartRun starts what [World.Run] runs.
func (w *World) StartRun(policy, script string, flags ...string) *Process {
	w.t.Helper()
	return w.Start(Binary(), slices.Concat([]string{"run", "--policy", policy}, flags, []string{"--", "sh", "-ec", script})...)
}
