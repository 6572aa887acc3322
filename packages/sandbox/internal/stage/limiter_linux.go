package stage

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/family"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// limiter is a process that takes on the command's caps and then becomes the
// command. Caps bind a whole process, and under them pid 1 could be the one
// that runs out of threads or memory. Without namespaces every command starts so.
type limiter struct {
	pid  int
	conn *wire.Conn
	// serve answers the calls that the command's filter hands over.
	serve func(listener int)
}

// startLimiter runs before the root changes, while a dynamically linked binary
// can still find its libraries. The descriptors below control are the command's.
func startLimiter(control int) (*limiter, error) {
	conn, theirs, err := wire.Pair()
	if err != nil {
		return nil, err
	}
	var files []uintptr
	for fd := range uintptr(control) {
		files = append(files, fd)
	}
	pid, err := syscall.ForkExec(spec.SelfExe, []string{limiterName, strconv.Itoa(control)}, &syscall.ProcAttr{
		// A collection would need threads past the cap, and signals that nobody answers yet.
		Env:   []string{"GOMAXPROCS=2", "GOGC=off"},
		Files: append(files, theirs.Fd()),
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
	if s.Rlimits.Tasks > 0 { // the limit counts every thread of the user in its user namespace
		s.Rlimits.Tasks += uint64(family.UserThreads(l.pid))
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
	m, fds, err := l.conn.Receive()
	if err == nil && m.Kind == wire.Notify {
		go l.serve(fds[0])
		m, _, err = l.conn.Receive()
	}
	switch {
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
	return c.become(fds[4:], conn)
}
