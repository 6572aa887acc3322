package stage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/seccomp"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// command is everything that the command starts with.
type command struct {
	spec    *spec.Spec
	streams [3]int
	ruleset int
	// terminal is nil unless a stream is one.
	terminal *terminal
	// forker is nil if the command takes the place of this process or of a limiter.
	forker *forker
	calls  calls
}

func newCommand(s *spec.Spec, t *terminal) (c *command, err error) {
	c = &command{spec: s, streams: [3]int{0, 1, 2}, terminal: t}
	for i, isTerminal := range s.Terminal {
		if isTerminal {
			c.streams[i] = t.slave
		}
	}
	if err := enterDirectory(s.Dir); err != nil {
		return nil, fmt.Errorf("enter %q: %w", s.Dir, err)
	}
	c.ruleset, err = newRuleset(s, c.streams)
	return c, err
}

// announce tells the owner that the sandbox is built.
func (c *command) announce(conn *wire.Conn) error {
	if c.terminal == nil {
		return conn.Send(wire.Message{Kind: wire.Built})
	}
	defer unix.Close(c.terminal.master)
	return conn.Send(wire.Message{Kind: wire.Built}, c.terminal.master)
}

// become replaces this process with the command, under its caps. Only the
// calling thread is confined, and execve ends the others. Without namespaces,
// the filter's listener goes to the supervisor.
func (c *command) become(cgroupProcs []int, supervisor *wire.Conn) error {
	program, err := lookPath(c.spec.Program, c.spec.Env)
	if err != nil {
		return err
	}
	filter, err := seccomp.Join(c.spec.Filters)
	if err != nil {
		return err
	}
	for i, stream := range c.streams {
		if err := unix.Dup3(stream, i, 0); stream != i && err != nil {
			return err
		}
	}
	for _, procs := range cgroupProcs {
		if _, err := unix.Write(procs, []byte("0")); err != nil {
			return fmt.Errorf("join the cgroup: %w", err)
		}
	}
	if err := dropThreadPrivilege(c.spec.UID); err != nil {
		return err
	}
	if c.spec.Bare == nil && !helpsRename(c.spec) && !watchesCalls(c.spec) {
		err = confineThread(c.ruleset, filter)
	} else {
		err = c.confineUnder(supervisor, filter)
	}
	if err != nil {
		return err
	}
	// The setting is per thread, and a change of user clears it.
	if err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0); err != nil {
		return err
	}
	if err := errors.Join(lower(unix.RLIMIT_NPROC, c.spec.Rlimits.Tasks), lower(unix.RLIMIT_DATA, c.spec.Rlimits.DataBytes)); err != nil {
		return fmt.Errorf("set a resource limit: %w", err)
	}
	return asExecError(syscall.Exec(program, c.spec.Args, c.spec.Env))
}

func (c *command) confineUnder(supervisor *wire.Conn, filter seccomp.Program) error {
	if err := restrictThread(c.ruleset); err != nil {
		return err
	}
	listener, err := filter.Listen()
	if err != nil {
		return err
	}
	defer unix.Close(listener)
	return supervisor.Send(wire.Message{Kind: wire.Notify}, listener)
}

func lower(resource int, to uint64) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(resource, &limit); err != nil || to == 0 {
		return err
	}
	return unix.Setrlimit(resource, &unix.Rlimit{Cur: min(limit.Cur, to), Max: min(limit.Max, to)})
}

// lookPath searches the command's own PATH, as the sandbox sees it.
func lookPath(name string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	failure := execError{unix.ENOENT}
	for _, entry := range env {
		list, isPath := strings.CutPrefix(entry, "PATH=")
		if !isPath {
			continue
		}
		for _, dir := range filepath.SplitList(list) {
			candidate := filepath.Join(dir, name)
			if info, err := os.Stat(candidate); err != nil || info.IsDir() {
				continue
			}
			if unix.Access(candidate, unix.X_OK) == nil {
				return candidate, nil
			}
			failure = execError{unix.EACCES}
		}
	}
	return "", failure
}

func asExecError(err error) error {
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return execError{errno}
	}
	return err
}
