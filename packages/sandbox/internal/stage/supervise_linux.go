package stage

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// supervise starts the command, and stays beside it until it ends. Then endAll
// kills and reaps whatever it started.
func supervise(conn *wire.Conn, c *command, limiter *limiter, cgroupProcs []int, endAll func()) error {
	strays := newStrayFinder(c.spec)
	pid, err := start(c, limiter, cgroupProcs)
	if err != nil {
		return err
	}
	if err := conn.Send(wire.Message{Kind: wire.Started}); err != nil {
		return err
	}
	ownerGone := make(chan struct{})
	var reaped atomic.Bool
	go func() {
		defer close(ownerGone)
		obey(conn, pid, &reaped)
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
			reaped.Store(true)
			endAll()
			if c.terminal != nil {
				unix.Close(c.terminal.slave)
			}
			err := conn.Send(wire.Message{Kind: wire.Exited, Number: int(status), Attempts: c.calls.finish(), Strays: strays.find()})
			if len(cgroupProcs) > 0 {
				<-ownerGone // it still reads the cgroups' counters
			}
			return err
		}
	}
}

func start(c *command, limiter *limiter, cgroupProcs []int) (pid int, err error) {
	if c.spec.ABI < spec.ABIScopes || c.terminal != nil {
		catchSignals() // the command can signal pid 1 here, and a closed terminal does
	}
	if limiter != nil {
		limiter.serve = c.serveCalls
		return limiter.run(c, cgroupProcs)
	}
	return c.forker.fork(c)
}

// catchSignals keeps this process alive. A signal that is caught, unlike one that
// is ignored, is not handed down.
func catchSignals() {
	ignore := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM} {
		if !signal.Ignored(sig) {
			signal.Notify(ignore, sig)
		}
	}
}

// obey passes on the owner's signals. When the owner is gone, so is the sandbox.
func obey(conn *wire.Conn, pid int, reaped *atomic.Bool) {
	for {
		m, _, err := conn.Receive()
		sig := unix.Signal(m.Number)
		switch {
		case err != nil:
			if !reaped.Load() {
				_ = unix.Kill(pid, unix.SIGKILL) // the rest follow when it is reaped
			}
			return
		case reaped.Load(): // its id may be another process's now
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
	if os.Getpid() != 1 { // anywhere else, that would be every process of the user
		return
	}
	_ = unix.Kill(-1, unix.SIGKILL)
	for {
		if _, err := unix.Wait4(-1, nil, unix.WALL, nil); err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
