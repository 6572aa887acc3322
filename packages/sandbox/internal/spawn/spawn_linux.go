// Package spawn executes this binary again, with a control socket to the new process.
package spawn

import (
	"os"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// Process is a child of this one.
type Process struct {
	PID  int
	Conn *wire.Conn

	process *os.Process
	ended   chan struct{} // closed when status is set
	status  *syscall.WaitStatus
}

// Fork starts the binary under a name that stage.Enter knows. The child gets files
// and then its control socket, whose number is its one argument. The caller reaps it.
// If the fork itself fails, the error is a plain errno.
func Fork(name string, env []string, files []uintptr, attr *syscall.SysProcAttr) (pid int, conn *wire.Conn, err error) {
	conn, theirs, err := wire.Pair()
	if err != nil {
		return 0, nil, err
	}
	defer theirs.Close()
	pid, err = syscall.ForkExec(spec.SelfExe, []string{name, strconv.Itoa(len(files))}, &syscall.ProcAttr{
		// Two threads are all that it can use, and on a large machine the runtime would start more.
		Env:   append([]string{"GOMAXPROCS=2"}, env...),
		Files: append(slices.Clip(files), theirs.Fd()), Sys: attr,
	})
	if err != nil {
		conn.Close()
		return 0, nil, err
	}
	return pid, conn, nil
}

// Start is [Fork] for a child that is reaped when it ends.
func Start(name string, files []*os.File, attr *syscall.SysProcAttr) (*Process, error) {
	var fds []uintptr
	for _, f := range files {
		fds = append(fds, uintptr(Descriptor(f)))
	}
	p, forked := &Process{ended: make(chan struct{})}, make(chan error)
	go func() {
		// PR_SET_PDEATHSIG fires when the thread that forked ends, so that thread is held until the child has.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.ended)
		var err error
		p.PID, p.Conn, err = Fork(name, nil, fds, attr)
		if err != nil {
			forked <- err
			return
		}
		p.process, _ = os.FindProcess(p.PID) // it never fails on Unix
		forked <- nil
		if state, err := p.process.Wait(); err == nil {
			p.status = new(state.Sys().(syscall.WaitStatus))
		}
	}()
	if err := <-forked; err != nil {
		return nil, err
	}
	return p, nil
}

// Descriptor returns f's number. Unlike f.Fd, it leaves f's blocking mode alone.
func Descriptor(f *os.File) (fd int) {
	fd = -1
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(n uintptr) { fd = int(n) })
	}
	return fd
}

// Kill sends SIGKILL, unless the child has ended.
func (p *Process) Kill() { _ = p.process.Kill() }

// Wait returns how the child ended, or nil if someone else reaped it.
func (p *Process) Wait() *syscall.WaitStatus {
	<-p.ended
	return p.status
}

// Close kills the child and waits for it.
func (p *Process) Close() {
	p.Kill()
	p.Conn.Close()
	p.Wait()
}
