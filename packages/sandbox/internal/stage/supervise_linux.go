package stage

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// supervise starts the command, and stays beside it as pid 1 until it ends.
func supervise(conn *wire.Conn, c *command, limiter *limiter, cgroupProcs []int) error {
	defer killAll()
	pid, err := start(c, limiter, cgroupProcs)
	if err != nil {
		return err
	}
	if err := conn.Send(wire.Message{Kind: wire.Started}); err != nil {
		return err
	}
	ownerGone := make(chan struct{})
	go func() {
		defer close(ownerGone)
		obey(conn, pid)
	}()
	for {
		var status unix.WaitStatus
		switch child, err := unix.Wait4(-1, &status, unix.WUNTRACED|unix.WALL, nil); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return fmt.Errorf("wait for the command: %w", err)
		case child != pid: // an orphan, now reaped
		case status.Stopped():
			_ = conn.Send(wire.Message{Kind: wire.Stopped})
		default:
			killAll()
			if c.terminal != nil {
				unix.Close(c.terminal.slave)
			}
			err := conn.Send(wire.Message{Kind: wire.Exited, Number: int(status)})
			if len(cgroupProcs) > 0 {
				<-ownerGone // it still reads the cgroups' counters
			}
			return err
		}
	}
}

func start(c *command, limiter *limiter, cgroupProcs []int) (pid int, err error) {
	if c.spec.ABI < spec.ABIScopes || c.terminal != nil {
		// The command can signal pid 1 here, and a closed terminal does. A signal
		// that is caught, unlike one that is ignored, is not handed down.
		ignore := make(chan os.Signal, 1)
		for _, sig := range []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM} {
			if !signal.Ignored(sig) {
				signal.Notify(ignore, sig)
			}
		}
	}
	if limiter != nil {
		if err := dropProcessPrivilege(); err != nil {
			return 0, err
		}
		return limiter.run(c, cgroupProcs)
	}
	return c.forkFromOwnThread()
}

// forkFromOwnThread confines one thread, forks from it, and lets it end. The
// rest of pid 1 stays outside the command's Landlock domain, and so out of its reach.
func (c *command) forkFromOwnThread() (pid int, err error) {
	done := make(chan struct{})
	go func() {
		runtime.LockOSThread() // never unlocked
		defer close(done)
		if err = emptyBoundingSet(); err != nil {
			return
		}
		if err = dropProcessPrivilege(); err == nil {
			pid, err = c.fork()
		}
	}()
	<-done
	return pid, err
}

// obey passes on the owner's signals. When the owner is gone, so is the sandbox.
func obey(conn *wire.Conn, pid int) {
	for {
		m, _, err := conn.Receive()
		sig := unix.Signal(m.Number)
		switch {
		case err != nil:
			_ = unix.Kill(-1, unix.SIGKILL)
			return
		case m.Kind == wire.Continue:
			signalGroup(pid, unix.SIGCONT)
		case sig == unix.SIGINT, sig == unix.SIGQUIT, sig == unix.SIGTSTP: // as a terminal would send them
			signalGroup(pid, sig)
		default:
			_ = unix.Kill(pid, sig)
		}
	}
}

func signalGroup(pid int, sig unix.Signal) {
	if group, err := unix.Getpgid(pid); err == nil && group > 1 {
		pid = -group
	}
	_ = unix.Kill(pid, sig)
}

// killAll ends and reaps every other process of the pid namespace.
func killAll() {
	_ = unix.Kill(-1, unix.SIGKILL)
	for {
		if _, err := unix.Wait4(-1, nil, unix.WALL, nil); err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
