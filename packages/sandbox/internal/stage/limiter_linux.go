package stage

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// limiter is a process that takes on the command's caps and then becomes the
// command. Caps bind a whole process, and under them pid 1 could be the one
// that runs out of threads or memory.
type limiter struct {
	pid  int
	conn *wire.Conn
}

// startLimiter runs before the root changes, while a dynamically linked binary
// can still find its libraries.
func startLimiter() (*limiter, error) {
	conn, theirs, err := wire.Pair()
	if err != nil {
		return nil, err
	}
	pid, err := syscall.ForkExec(spec.SelfExe, []string{limiterName, "3"}, &syscall.ProcAttr{
		Files: []uintptr{0, 1, 2, theirs.Fd()},
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	})
	theirs.Close()
	if err == nil {
		err = conn.Send(wire.Message{Kind: wire.Mapped})
	}
	if err == nil {
		_, _, err = conn.Receive()
	}
	if err != nil {
		return nil, fmt.Errorf("start the process that takes the caps: %w", err)
	}
	return &limiter{pid: pid, conn: conn}, nil
}

// run returns once the limiter has become the command.
func (l *limiter) run(c *command, cgroupProcs []int) (pid int, err error) {
	defer l.conn.Close()
	s := *c.spec
	if s.Rlimits.Tasks > 0 { // the limit counts every thread of the user namespace
		threads, err := os.ReadDir("/proc/self/task")
		if err != nil {
			return 0, err
		}
		s.Rlimits.Tasks += uint64(len(threads))
	}
	if c.terminal != nil {
		if err := unix.IoctlSetPointerInt(c.terminal.slave, unix.TIOCSPGRP, l.pid); err != nil {
			return 0, err
		}
	}
	fds := append([]int{c.ruleset, c.streams[0], c.streams[1], c.streams[2]}, cgroupProcs...)
	if err := l.conn.Send(wire.Message{Kind: wire.Build, Spec: &s}, fds...); err != nil {
		return 0, err
	}
	switch m, _, err := l.conn.Receive(); {
	case errors.Is(err, io.EOF): // closed by execve
		return l.pid, nil
	case err != nil:
		return 0, err
	case m.Kind == wire.NotRun:
		return 0, execError{unix.Errno(m.Number)}
	default:
		return 0, errors.New(m.Text)
	}
}

func runLimiter(conn *wire.Conn) error {
	if err := conn.Send(wire.Message{Kind: wire.Built}); err != nil {
		return err
	}
	m, fds, err := conn.Receive()
	if err != nil {
		return err
	}
	if err := unix.Chdir(m.Spec.Dir); err != nil {
		return err
	}
	c := command{spec: m.Spec, ruleset: fds[0], streams: [3]int(fds[1:4])}
	return c.become(fds[4:])
}
