package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/attempt"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/birth"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// Self is the [Command.Program] that runs this very binary, even if its file
// has been replaced since it started.
const Self = spec.SelfExe

// ErrNoNamespaces is wrapped by the error of [Plan.Build] when the host refuses
// user namespaces, or something that a sandbox must do in them.
var ErrNoNamespaces = errors.New("this host has no usable user namespaces")

// Command is what runs in a sandbox.
type Command struct {
	// Program is a path, or a name on the sandbox's own PATH.
	Program string
	// Args starts with the program's own name.
	Args []string
	// Dir, if set, is the working directory inside, in place of the plan's.
	Dir string
	// Env is added to what the document lets through.
	Env []string
	// Amend, if set, is shown the environment and returns more for it, as when a
	// value holds the session folder's path.
	Amend func(getenv func(name string) string) []string
	// Files are the three standard streams, then any that only an Alone command gets.
	Files []*os.File
	// Alone runs the command as pid 1, with no supervisor and no terminal. It
	// suits a node, which starts no other process. Without namespaces it still has a supervisor.
	Alone bool
	// UID, unless it is 0, is the user that an Alone command runs as. Only root can
	// set it, and only with namespaces.
	UID int
	// Clipboard lets the command set the clipboard of the caller's terminal. It can never read it.
	Clipboard bool
	// Observe, if set, is given what the command tried beyond its grants, once it has
	// ended. It is not for an Alone command.
	Observe func([]attempt.Attempt)
}

func (p *Plan) specFor(c Command) spec.Spec {
	s := p.spec
	if c.Dir != "" {
		s.Dir, c.Env = c.Dir, append(slices.Clip(c.Env), "PWD="+c.Dir)
	}
	s.Program, s.Args, s.Env, s.Alone, s.UID = c.Program, c.Args, p.environment(c.Env), c.Alone, c.UID
	if c.Amend != nil {
		if more := c.Amend(func(name string) string { return policy.EnvValue(s.Env, name) }); more != nil {
			s.Env = p.environment(slices.Concat(c.Env, more))
		}
	}
	return s
}

// Build makes the sandbox, up to the moment before the command starts. The
// caller ends it with [Sandbox.Close].
func (p *Plan) Build(c Command) (_ *Sandbox, err error) {
	s := p.specFor(c)
	for i := range s.Terminal {
		s.Terminal[i] = !c.Alone && birth.IsTerminal(uintptr(descriptor(c.Files[i])))
	}
	box := &Sandbox{plan: p, command: c, isTerminal: s.Terminal, bare: s.Bare}
	if s.Bare != nil {
		s.UID = 0
	}
	defer func() {
		if err != nil {
			box.Close()
		}
	}()
	views, err := p.takeViews(&s)
	if err != nil {
		return nil, err
	}
	defer closeAll(views)
	watchCalls(&s, c.Observe != nil)
	if box.cgroups, err = p.cgroups.Create(p.cgroupCaps()); err != nil {
		return nil, err
	}
	s.Cgroups = box.cgroups.Layout
	box.pid1 = spawn(shapeOf(&s), c.Files)
	if p.home != "" {
		p.breakOldSeals()
		if err := os.MkdirAll(p.home, 0o700); err != nil {
			return nil, fmt.Errorf("make the private home: %w", err)
		}
	}
	if <-box.started; box.err != nil {
		return nil, box.err
	}
	_ = box.conn.Send(wire.Message{Kind: wire.Build, Spec: &s}, box.cgroups.Descriptors()...) // the answer has the cause
	for _, view := range views {
		_ = box.conn.Send(wire.Message{Kind: wire.View}, view)
	}
	if err := box.collect(&s); err != nil {
		return nil, err
	}
	box.holdMountPoints()
	return box, box.publish(s.Network.Publish)
}

// descriptor returns f's number. Unlike f.Fd, it leaves f's blocking mode alone.
func descriptor(f *os.File) (fd int) {
	fd = -1
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(n uintptr) { fd = int(n) })
	}
	return fd
}

// collect receives the listeners and the terminal.
func (b *Sandbox) collect(s *spec.Spec) error {
	for _, l := range s.Network.Listeners {
		fds, err := b.expect(wire.Listener)
		if err != nil {
			return err
		}
		b.listeners = append(b.listeners, Listener{Listener: l, Socket: os.NewFile(uintptr(fds[0]), l.Address)})
	}
	if err := b.collectDevices(servedIn(s)); err != nil {
		return err
	}
	fds, err := b.expect(wire.Built)
	if len(fds) > 0 {
		err = b.attachTerminal(fds[0])
	}
	return err
}

func (b *Sandbox) expect(kind wire.Kind) ([]int, error) {
	switch m, fds, err := b.conn.Receive(); {
	case errors.Is(err, io.EOF) && kind == wire.Started && b.command.Alone && b.bare == nil: // closed by execve
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("the sandbox ended while it was being built: %w", err)
	case m.Kind == kind:
		return fds, nil
	case m.Kind == wire.NoNamespaces:
		return nil, fmt.Errorf("%w: %s", ErrNoNamespaces, m.Text)
	case m.Kind == wire.NoFUSE:
		return nil, fmt.Errorf("%w: %s", ErrNoFUSE, m.Text)
	case m.Kind == wire.HomeInUse:
		return nil, ErrHomeInUse
	case m.Kind == wire.NotRun:
		return nil, &ExecError{Program: b.command.Program, Err: unix.Errno(m.Number)}
	default:
		return nil, errors.New(m.Text)
	}
}

// publish listens on the host's loopback, and has the sandbox relay.
func (b *Sandbox) publish(ports []int) error {
	for _, port := range ports {
		l, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err != nil {
			return fmt.Errorf("port %d cannot be published: %w", port, errors.Unwrap(err))
		}
		if b.bare != nil { // the app will listen there itself
			l.Close()
			continue
		}
		f, err := l.File()
		l.Close()
		if err == nil {
			err = b.conn.Send(wire.Message{Kind: wire.Publish, Number: port}, descriptor(f))
			f.Close()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
