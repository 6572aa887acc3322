// Package birth starts this binary again, as the first process of new namespaces.
package birth

import (
	"errors"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"unsafe"
)

// The names that the binary is executed under. The one argument is the number
// of the control socket.
const (
	InitName = "sharness-ai-init"
	BareName = "sharness-ai-supervisor"
)

// Process is a child, from before its fork until it is reaped.
type Process struct {
	Shape Shape

	// Forked is closed when Err is set, or else PID and Control are.
	Forked chan struct{}
	PID    int
	// Control is the owner's end of the control socket, and the owner's to close.
	Control int
	Err     error

	// Ended is closed when there is no child, and Status is set.
	Ended chan struct{}
	// Status is nil if there never was one, or someone else reaped it.
	Status *syscall.WaitStatus

	mu   sync.Mutex // guards gone, so that no signal goes to a pid that is free
	gone bool
}

// Start returns at once, while the kernel makes the namespaces. The child gets files, and then its control socket.
func Start(shape Shape, files []uintptr) *Process {
	p := &Process{Shape: shape, Forked: make(chan struct{}), Ended: make(chan struct{})}
	go func() {
		// The death signal is sent when the thread that forked ends, not the process.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.Ended)
		p.Err = p.fork(files)
		if close(p.Forked); p.Err == nil {
			p.reap()
		}
	}()
	return p
}

func (p *Process) fork(files []uintptr) error {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(pair[1])
	name := InitName
	if p.Shape.Bare {
		name = BareName
	}
	p.Control = pair[0]
	p.PID, err = syscall.ForkExec("/proc/self/exe", []string{name, strconv.Itoa(len(files))}, &syscall.ProcAttr{
		// Two threads are all that pid 1 can use, and on a large machine the runtime would start more.
		Env:   []string{"GOMAXPROCS=2"},
		Files: append(files[:len(files):len(files)], uintptr(pair[1])), Sys: p.Shape.namespaces(),
	})
	if err != nil {
		syscall.Close(pair[0])
	}
	return err
}

// reap does what [os.Process.Wait] does, without the extra child that package os starts to try out pidfds.
func (p *Process) reap() {
	const byPID = 1
	var info [16]uint64 // siginfo_t
	for errno := syscall.EINTR; errors.Is(errno, syscall.EINTR); {
		_, _, errno = syscall.Syscall6(syscall.SYS_WAITID, byPID, uintptr(p.PID), uintptr(unsafe.Pointer(&info)), syscall.WEXITED|syscall.WNOWAIT, 0, 0)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.gone = true
	status := new(syscall.WaitStatus)
	if pid, _ := syscall.Wait4(p.PID, status, syscall.WNOHANG, nil); pid == p.PID {
		p.Status = status
	}
}

// Kill ends the child, if there is one.
func (p *Process) Kill() {
	<-p.Forked
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.Err == nil && !p.gone {
		_ = syscall.Kill(p.PID, syscall.SIGKILL) // it is our own child
	}
}

// IsTerminal reports whether fd is a terminal.
func IsTerminal(fd uintptr) bool {
	var settings syscall.Termios
	_, _, errno := syscall.RawSyscall(syscall.SYS_IOCTL, fd, syscall.TCGETS, uintptr(unsafe.Pointer(&settings)))
	return errno == 0
}
