package stage

import (
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/seccomp"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// forker is the one thread that is confined, forks the command, and ends. The
// rest of pid 1 stays outside the command's Landlock domain, and so out of its reach.
type forker struct {
	commands chan *command
	filtered chan struct{} // closed when the thread has its filters, or has failed
	done     chan struct{} // closed when pid and err are set
	listener int           // the filter's, if it hands over renames
	pid      int
	err      error
}

// newForker returns at once. The thread takes on its filters, which the kernel
// needs time to compile, while the root is being built.
func newForker(s *spec.Spec) *forker {
	f := &forker{commands: make(chan *command, 1), filtered: make(chan struct{}), done: make(chan struct{})}
	go func() {
		runtime.LockOSThread() // never unlocked
		defer close(f.done)
		f.err = f.filterThread(s)
		if close(f.filtered); f.err == nil {
			f.pid, f.err = (<-f.commands).fork()
		}
	}()
	return f
}

func (f *forker) filterThread(s *spec.Spec) error {
	program, err := seccomp.Join(s.Filters)
	if err != nil {
		return err
	}
	if err := emptyBoundingSet(); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if helpsRename(s) {
		f.listener, err = program.Listen()
		return err
	}
	return program.Install()
}

func (f *forker) fork(c *command) (pid int, err error) {
	f.commands <- c
	if <-f.done; f.err == nil && helpsRename(c.spec) {
		go c.serveCalls(f.listener)
	}
	return f.pid, f.err
}

// fork runs on the forker's thread.
func (c *command) fork() (pid int, err error) {
	program, err := lookPath(c.spec.Program, c.spec.Env)
	if err != nil {
		return 0, err
	}
	if err := restrictThread(c.ruleset); err != nil {
		return 0, err
	}
	sys := &syscall.SysProcAttr{Setpgid: true}
	if c.terminal != nil {
		sys.Foreground, sys.Ctty = true, c.terminal.slave
	}
	files := []uintptr{uintptr(c.streams[0]), uintptr(c.streams[1]), uintptr(c.streams[2])}
	pid, err = syscall.ForkExec(program, c.spec.Args, &syscall.ProcAttr{Env: c.spec.Env, Files: files, Sys: sys})
	return pid, asExecError(err)
}
