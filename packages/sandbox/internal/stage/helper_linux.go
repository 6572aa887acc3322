package stage

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/descendants"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spawn"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

const helperName = "sharness-ai-exec"

// Helper is the supervisor's child that calls [Command.Exec], and so becomes the command.
// Go can run nothing between fork and execve, so it is this binary once more.
type Helper struct {
	pid  int
	conn *wire.Conn
}

// StartHelper must be called before the root changes, while a dynamically linked binary can
// still find its libraries. The helper gets the descriptors below inherited.
func StartHelper(inherited int) (*Helper, error) {
	var files []uintptr
	for fd := range uintptr(inherited) {
		files = append(files, fd)
	}
	// A garbage collection would need threads past the cap, and signals that nobody answers yet.
	pid, conn, err := spawn.Fork(helperName, []string{"GOGC=off"}, files, &syscall.SysProcAttr{Setpgid: true})
	if err == nil {
		err = conn.Send(wire.Message{Kind: wire.Mapped})
	}
	if err == nil {
		_, err = conn.Expect(wire.Built)
	}
	if err != nil {
		return nil, fmt.Errorf("start the process that becomes the command: %w", err)
	}
	return &Helper{pid: pid, conn: conn}, nil
}

// exec returns once the helper has become the command. handlers answer the calls that its filter hands over.
func (h *Helper) exec(c *Command, handlers map[int]notify.Handler) error {
	defer h.conn.Close()
	s := *c.spec
	s.Mounts, s.Rules = nil, nil // they have been applied, and can be many
	if s.Rlimits.Tasks > 0 {     // RLIMIT_NPROC counts every thread of the user in its user namespace
		s.Rlimits.Tasks += uint64(descendants.UserThreads(h.pid))
	}
	if c.pty != nil {
		if err := unix.IoctlSetPointerInt(c.pty.slave, unix.TIOCSPGRP, h.pid); err != nil {
			return err
		}
	}
	if err := h.conn.Send(wire.Message{Kind: wire.Build, Spec: &s}, slices.Concat([]int{c.dir, c.ruleset}, c.streams[:], c.cgroups)...); err != nil {
		return err
	}
	m, fds, err := h.conn.Receive()
	if err == nil && m.Kind == wire.Notify {
		go notify.Serve(fds[0], handlers)
		m, _, err = h.conn.Receive()
	}
	switch {
	case errors.Is(err, io.EOF): // closed by execve
		return nil
	case err != nil:
		return err
	}
	return m.Err()
}

func runHelper(supervisor *wire.Conn, _ int) error {
	if err := supervisor.Send(wire.Message{Kind: wire.Built}); err != nil {
		return err
	}
	m, fds, err := supervisor.Receive()
	if err != nil {
		return err
	}
	c := Command{spec: m.Spec, dir: fds[0], ruleset: fds[1], streams: [3]int(fds[2:5]), cgroups: fds[5:]}
	return c.Exec(supervisor)
}
