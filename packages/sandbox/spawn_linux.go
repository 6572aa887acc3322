package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/birth"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

func shapeOf(s *spec.Spec) birth.Shape {
	if s.Bare != nil {
		return birth.Shape{Bare: true}
	}
	return birth.Shape{HostNetwork: s.Network.Kind != policy.NetnsPrivate, Outlive: len(s.Cgroups.Names) > 0 || s.Terminal != [3]bool{}, UID: s.UID}
}

// pid1 is this binary, started again as the first process of new namespaces.
type pid1 struct {
	process *birth.Process

	started chan struct{} // closed when the next two are set
	conn    *wire.Conn
	err     error
}

// spawn returns at once, while the kernel makes the namespaces.
func spawn(shape birth.Shape, files []*os.File) *pid1 {
	p := &pid1{process: birth.Start(shape, descriptors(files)), started: make(chan struct{})}
	go func() {
		defer close(p.started)
		p.err = p.greet()
	}()
	return p
}

func descriptors(files []*os.File) (all []uintptr) {
	for _, f := range files {
		all = append(all, uintptr(descriptor(f)))
	}
	return all
}

// greet maps the new process's users, and tells it so.
func (p *pid1) greet() error {
	<-p.process.Forked
	refusals := []error{unix.EPERM, unix.EACCES, unix.ENOSPC, unix.EINVAL, unix.EUSERS, unix.ENOSYS}
	if err := p.process.Err; !p.process.Shape.Bare && slices.Contains(refusals, err) {
		return fmt.Errorf("%w: making one fails: %w", ErrNoNamespaces, err)
	} else if err != nil {
		return fmt.Errorf("start the sandbox: %w", err)
	}
	conn := wire.Open(p.process.Control)
	if err := mapUsers(p.process.Shape, p.process.PID); err != nil {
		conn.Close() // which ends it
		if status := p.status(); status != nil && status.Signal() == unix.SIGKILL {
			return errors.New("the sandbox ended while it was being built: it was killed") // no reason to do without namespaces
		}
		return fmt.Errorf("%w: mapping the user fails: %w", ErrNoNamespaces, err)
	}
	p.conn = conn
	_ = conn.Send(wire.Message{Kind: wire.Mapped}) // the next answer has the cause
	return nil
}

// status waits for the end. It is nil if there was no process, or someone else reaped it.
func (p *pid1) status() *syscall.WaitStatus {
	<-p.process.Ended
	return p.process.Status
}

// mapUsers gives a process's user namespace the caller's ids, and the shape's uid unless it is 0.
func mapUsers(shape birth.Shape, pid int) error {
	if shape.Bare {
		return nil
	}
	other := shape.UID
	same := func(id int) string { return fmt.Sprintf("%d %d 1\n", id, id) }
	setgroups, more := "deny", ""
	if other != 0 {
		setgroups, more = "allow", same(other)
	}
	users, groups := same(os.Geteuid())+more, same(os.Getegid())+more
	if shape.Keeper && os.Geteuid() == 0 {
		users, groups = everyID("uid_map"), everyID("gid_map")
	}
	for _, file := range [][2]string{{"uid_map", users}, {"setgroups", setgroups}, {"gid_map", groups}} {
		fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/"+file[0], unix.O_WRONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		_, err = unix.Write(fd, []byte(file[1]))
		if unix.Close(fd); err != nil {
			return err
		}
	}
	return nil
}

// kill ends every process of the sandbox.
func (p *pid1) kill() {
	switch <-p.started; { // either way fails only once it has ended
	case p.err != nil:
	case p.process.Shape.Bare: // no kernel would clear up after the supervisor, so it must live
		_ = p.conn.Send(wire.Message{Kind: wire.Signal, Number: int(unix.SIGKILL)})
	default:
		p.process.Kill()
	}
}

func (p *pid1) close() {
	if p.kill(); p.conn != nil {
		p.conn.Close()
	}
	<-p.process.Ended
}
