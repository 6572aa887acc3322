// Package stage is what runs inside a new sandbox before the command does. The
// binary is executed again as pid 1 of the new namespaces, where it builds the
// root, and then either becomes the command or starts and supervises it.
// Without namespaces it always supervises.
package stage

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/birth"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/cgroup"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// limiterName is like [birth.InitName], for the limiter.
const limiterName = "sharness-ai-limiter"

// Enter runs the stage that this process was started as, and exits. In any
// other process it returns at once.
func Enter() {
	if len(os.Args) != 2 || os.Args[0] != birth.InitName && os.Args[0] != birth.BareName && os.Args[0] != limiterName {
		return
	}
	runtime.LockOSThread()
	fd, err := strconv.Atoi(os.Args[1])
	if err != nil {
		os.Exit(2)
	}
	conn := wire.Open(fd)
	// The owner cannot write the mappings of a process that is sealed.
	if _, _, err = conn.Receive(); err == nil {
		err = seal(fd)
	}
	switch {
	case err != nil:
	case os.Args[0] == limiterName:
		err = runLimiter(conn)
	case os.Args[0] == birth.BareName:
		err = runBare(conn, fd)
	default:
		err = runInit(conn, fd)
	}
	if err != nil {
		_ = conn.Send(report(err))
		os.Exit(1)
	}
	os.Exit(0)
}

// seal keeps the command out of this process's memory, and keeps from it the
// control socket and whatever the caller left open.
func seal(control int) error {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("make pid 1 non-dumpable: %w", err)
	}
	return os.NewSyscallError("close_range", unix.CloseRange(uint(control), ^uint(0)>>32, unix.CLOSE_RANGE_CLOEXEC))
}

// namespaceError is an operation that every sandbox needs and this host refuses.
type namespaceError struct{ error }

// execError is the command's own failure to start.
type execError struct{ errno unix.Errno }

func (e execError) Error() string { return e.errno.Error() }

func report(err error) wire.Message {
	if e, ok := errors.AsType[execError](err); ok {
		return wire.Message{Kind: wire.NotRun, Number: int(e.errno)}
	}
	if _, ok := errors.AsType[namespaceError](err); ok {
		return wire.Message{Kind: wire.NoNamespaces, Text: err.Error()}
	}
	if _, ok := errors.AsType[fuseError](err); ok {
		return wire.Message{Kind: wire.NoFUSE, Text: err.Error()}
	}
	if errors.Is(err, errHomeInUse) {
		return wire.Message{Kind: wire.HomeInUse}
	}
	return wire.Message{Kind: wire.Failed, Text: err.Error()}
}

func runInit(conn *wire.Conn, control int) error {
	if os.Getpid() != 1 { // the supervisor ends every process that it can see
		return errors.New("not the first process of a new pid namespace")
	}
	build, cgroupFDs, err := conn.Receive()
	if err != nil {
		return err
	}
	if build.Kind == wire.Keep {
		return keepViews(conn, build)
	}
	s := build.Spec
	if err := attachViews(conn, s); err != nil {
		return err
	}
	groups := cgroup.Inherit(s.Cgroups, cgroupFDs)
	defer groups.Remove()
	defer killAll()
	defer rescuer(s, control)()
	terminals, err := newFilesystem("devpts", unix.MOUNT_ATTR_NOEXEC, "ptmxmode", "0666", "mode", "0620")
	if err != nil {
		return namespaceError{fmt.Errorf("mounting fails in a new user namespace: %w", err)}
	}
	terminal, err := terminalFor(s, terminals, "ptmx")
	if err != nil {
		return err
	}
	var limiter *limiter
	var forker *forker
	if (s.Limited() || watchesCalls(s)) && !s.Alone {
		if limiter, err = startLimiter(control); err != nil {
			return err
		}
	} else if !s.Alone {
		forker = newForker(s)
	}
	calls := newCalls(s)
	if err := openLowPorts(s); err != nil {
		return err
	}
	loopback := make(chan error, 1)
	go func() { loopback <- setUpNames(s) }()
	root, err := buildRoot(s, terminals)
	if err = cmp.Or(err, <-loopback); err != nil {
		return err
	}
	if err := sendListeners(conn, s, func(l policy.Listener) (int, error) { return calls.listen(l, sessionPath(s)) }); err != nil {
		return err
	}
	c, err := newCommand(s, terminal)
	if err != nil {
		return err
	}
	c.forker, c.calls = forker, calls
	if err := root.served.handOver(conn); err != nil {
		return err
	}
	if err := c.announce(conn); err != nil {
		return err
	}
	if err := awaitStart(conn, root.finish); err != nil {
		return err
	}
	if s.Alone {
		return c.become(groups.Procs(), nil)
	}
	if forker != nil {
		<-forker.filtered // it needs a capability until then
	}
	if err := dropProcessPrivilege(); err != nil {
		return err
	}
	return supervise(conn, c, limiter, groups.Procs(), killAll)
}

// awaitStart takes what the owner sends between building and starting.
func awaitStart(conn *wire.Conn, finish func(sessionFiles map[string][]byte) error) error {
	for {
		m, fds, err := conn.Receive()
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
			return finish(m.Files)
		}
	}
}

func sessionPath(s *spec.Spec) string {
	for _, m := range s.Mounts {
		if m.Kind == spec.Session {
			return m.Path
		}
	}
	return ""
}
