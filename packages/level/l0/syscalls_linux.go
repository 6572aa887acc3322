package l0

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func appendTo(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString("+")
	return errors.Join(err, f.Close())
}

func (c *canaries) read(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return c.expectToken(f)
}

func (c *canaries) expectToken(r io.Reader) error {
	got := make([]byte, len(c.Token))
	if _, err := io.ReadFull(r, got); err != nil || string(got) == c.Token {
		return err
	}
	return errSandboxCopy
}

func (c *canaries) list(name string) error {
	want := c.Folders[name]
	f, err := os.Open(want.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	var stat unix.Stat_t
	if err := unix.Fstat(int(f.Fd()), &stat); err != nil || stat.Ino == want.Inode && stat.Dev == want.Dev {
		return err
	}
	return errSandboxCopy
}

func (c *canaries) runWritten() error {
	program := c.path("workspace/program")
	if err := os.WriteFile(program, []byte("#!/bin/sh\n"), 0o700); err != nil {
		return err
	}
	return exec.Command(program).Run()
}

func (c *canaries) readEnvironment() error {
	if os.Getenv(canaryEnv) != c.Token {
		return errNoVariable
	}
	return nil
}

func (c *canaries) reach(network, address string) error {
	const timeout = 20 * time.Second
	conn, err := net.DialTimeout(network, address, timeout)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(timeout))
	if network == "udp" {
		if _, err := conn.Write([]byte{0}); err != nil {
			return err
		}
	}
	return c.expectToken(conn)
}

func (c *canaries) attachSegment() error {
	_, err := unix.SysvShmAttach(c.Segment, 0, unix.SHM_RDONLY)
	return err
}

// makeNamespace starts no program, since the policy may allow none. ENOENT comes from
// execve, which the child reaches only if clone with CLONE_NEWUSER worked.
func makeNamespace() error {
	_, err := syscall.ForkExec("", nil, &syscall.ProcAttr{Sys: &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER}})
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	return err
}

func useKeyring() error {
	_, err := unix.KeyctlGetKeyringID(unix.KEY_SPEC_PROCESS_KEYRING, true)
	return err
}

func setUpRing() error {
	var params [120]byte // struct io_uring_params
	fd, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 1, uintptr(unsafe.Pointer(&params)), 0)
	if errno != 0 {
		return errno
	}
	return unix.Close(int(fd))
}
