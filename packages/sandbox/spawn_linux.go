package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/stage"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// spawn starts this binary again, as pid 1 of new namespaces.
func (b *Sandbox) spawn(s *spec.Spec) error {
	conn, theirs, err := wire.Pair()
	if err != nil {
		return err
	}
	defer theirs.Close()
	b.conn = conn
	var files []uintptr
	for _, f := range b.command.Files {
		files = append(files, uintptr(descriptor(f)))
	}
	args := []string{stage.InitName, strconv.Itoa(len(files))}
	attr := &syscall.ProcAttr{Files: append(files, theirs.Fd()), Sys: namespaces(s)}
	failed := make(chan error)
	b.ended = make(chan struct{})
	go func() {
		// The death signal is sent when the thread that forked ends, not the process.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(b.ended)
		pid, err := syscall.ForkExec(spec.SelfExe, args, attr)
		if err == nil {
			b.process, err = os.FindProcess(pid)
		}
		if failed <- err; err == nil {
			b.state, _ = b.process.Wait() // nil only if someone else reaped it
		}
	}()
	switch err := <-failed; {
	case errors.Is(err, unix.EPERM), errors.Is(err, unix.EACCES), errors.Is(err, unix.ENOSPC), errors.Is(err, unix.EINVAL), errors.Is(err, unix.EUSERS):
		return fmt.Errorf("%w: making one is refused: %w", ErrNoNamespaces, err)
	case err != nil:
		return fmt.Errorf("start the sandbox: %w", err)
	}
	return nil
}

func namespaces(s *spec.Spec) *syscall.SysProcAttr {
	same := func(id int) syscall.SysProcIDMap { return syscall.SysProcIDMap{ContainerID: id, HostID: id, Size: 1} }
	sys := &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP,
		UidMappings: []syscall.SysProcIDMap{same(os.Geteuid())},
		GidMappings: []syscall.SysProcIDMap{same(os.Getegid())},
		// Pid 1 keeps the caller's uid, so only these survive its execve.
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETPCAP},
		Setsid:      true,
	}
	if s.Network.Kind == policy.NetnsPrivate {
		sys.Cloneflags |= unix.CLONE_NEWNET
	}
	if s.UID != 0 {
		sys.UidMappings = append(sys.UidMappings, same(s.UID))
		sys.GidMappings = append(sys.GidMappings, same(s.UID))
		sys.GidMappingsEnableSetgroups = true
	}
	// The end of the control socket ends the sandbox too. With cgroups that alone
	// does, because pid 1 has to outlive the owner to remove them.
	if len(s.Cgroups) == 0 {
		sys.Pdeathsig = unix.SIGKILL
	}
	return sys
}
