// Package stage is what both back ends run inside a new sandbox before the command does:
// the entry point of the binary when it is executed again, the supervisor's loop, and
// [Command.Exec], the one function that confines a process.
package stage

import (
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/beneath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// Main is the body of a process that [spawn.Fork] started. The descriptors below inherited are the command's.
type Main func(owner *wire.Conn, inherited int) error

// Enter runs the main whose name this process was started under, and exits. In any
// other process it returns at once.
func Enter(mains map[string]Main) {
	if len(os.Args) != 2 {
		return
	}
	main := mains[os.Args[0]]
	if os.Args[0] == helperName {
		main = runHelper
	} else if main == nil {
		return
	}
	runtime.LockOSThread()
	control, err := strconv.Atoi(os.Args[1])
	if err != nil {
		os.Exit(2)
	}
	owner, err := wire.Open(control)
	if err != nil {
		os.Exit(2)
	}
	// The owner cannot write the uid_map of a process that is not dumpable, so this waits for [wire.Mapped].
	_, _, err = owner.Receive()
	if err == nil {
		err = closeOff(control)
	}
	if err == nil {
		err = main(owner, control)
	}
	if err != nil {
		_ = owner.Send(wire.Failure(err))
		os.Exit(1)
	}
	os.Exit(0)
}

// closeOff keeps the command out of this process's memory, and keeps from it
// whatever the caller left open, from the descriptor first on.
func closeOff(first int) error {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("make pid 1 non-dumpable: %w", err)
	}
	return os.NewSyscallError("close_range", unix.CloseRange(uint(first), ^uint(0)>>32, unix.CLOSE_RANGE_CLOEXEC))
}

// AwaitStart takes what the owner sends between building and starting, and fills the session
// folder, if there is one. publish takes over each listener that the owner has opened on the host.
func AwaitStart(owner *wire.Conn, session string, publish func(listener, port int) error) error {
	for {
		m, fds, err := owner.Receive()
		switch {
		case err != nil:
			return err
		case m.Kind == wire.Publish:
			if err := publish(fds[0], m.Number); err != nil {
				return err
			}
		case m.Kind == wire.Signal && unix.Signal(m.Number) == unix.SIGKILL:
			return errors.New("the sandbox was killed before its command started")
		case m.Kind == wire.Start:
			for name, text := range m.Files {
				if session == "" {
					break
				}
				if err := beneath.Create(unix.AT_FDCWD, path.Join(session, name), text, 0o400); err != nil {
					return fmt.Errorf("write %s: %w", name, err)
				}
			}
			return nil
		}
	}
}

// SendListeners hands the owner each listener. They exist before the command
// does, so its first connection waits and is never refused.
func SendListeners(owner *wire.Conn, s *spec.Spec, open func(policy.Listener) (int, error)) error {
	for _, l := range s.Network.Listeners {
		fd, err := open(l)
		if err != nil {
			return fmt.Errorf("listen on %s %s for %s: %w", l.Network, l.Address, l.Door, err)
		}
		err = owner.Send(wire.Message{Kind: wire.Listener}, fd)
		unix.Close(fd)
		if err != nil {
			return err
		}
	}
	return nil
}
