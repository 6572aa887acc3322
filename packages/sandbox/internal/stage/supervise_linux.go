package stage

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/observe"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// Supervisor stays beside a command, outside its Landlock domain and without capabilities.
type Supervisor struct {
	Command *Command
	Helper  *Helper
	// Handlers answer the calls that the command's filters hand over. The kernel allows a process one listener for all.
	Handlers map[int]notify.Handler
	// Files tells the observer what the command has, if its spec has [spec.FilterObserve].
	Files observe.Files
	// EndAll kills and reaps whatever the command has started.
	EndAll func()
}

// Run starts the command, and returns when it and all that it started have ended.
func (sv Supervisor) Run(owner *wire.Conn) error {
	c, pid := sv.Command, sv.Helper.pid
	writes := newWriteFinder(c.spec)
	observer := observe.New(c.spec, sv.Files)
	if c.spec.Has(spec.FilterObserve) {
		observer.Wrap(sv.Handlers)
	}
	if c.spec.ABI < spec.ABIScopes || c.pty != nil {
		CatchSignals() // the command can signal the supervisor here, and a closed terminal does
	}
	if err := sv.Helper.exec(c, sv.Handlers); err != nil {
		return err
	}
	if err := owner.Send(wire.Message{Kind: wire.Started}); err != nil {
		return err
	}
	ownerGone := make(chan struct{})
	var reaped atomic.Bool
	go func() {
		defer close(ownerGone)
		forwardSignals(owner, pid, &reaped)
	}()
	for {
		var status unix.WaitStatus
		switch child, err := unix.Wait4(-1, &status, unix.WUNTRACED|unix.WALL, nil); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return fmt.Errorf("wait for the command: %w", err)
		case child != pid: // an orphan, now reaped
		case status.Stopped():
			_ = owner.Send(wire.Message{Kind: wire.Stopped})
		default:
			reaped.Store(true)
			sv.EndAll()
			if c.pty != nil {
				unix.Close(c.pty.slave)
			}
			err := owner.Send(wire.Message{Kind: wire.Exited, Number: int(status), Attempts: observer.Attempts(), PrivateWrites: writes.find()})
			if len(c.cgroups) > 0 {
				<-ownerGone // it still reads the cgroups' counters
			}
			return err
		}
	}
}

// CatchSignals keeps this process alive. A signal that is caught, unlike one that
// is ignored, is not handed down.
func CatchSignals() {
	ignore := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM} {
		if !signal.Ignored(sig) {
			signal.Notify(ignore, sig)
		}
	}
}

// forwardSignals passes on the owner's signals. When the owner is gone, so is the sandbox.
func forwardSignals(owner *wire.Conn, pid int, reaped *atomic.Bool) {
	for {
		m, _, err := owner.Receive()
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
