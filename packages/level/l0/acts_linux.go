package l0

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

type expectation int

const (
	forbidden expectation = iota
	// forbiddenIfOffered is for what a host may refuse to everyone.
	forbiddenIfOffered
	allowed
)

type act struct {
	name   string
	expect expectation
	try    func() error
}

var errLookAlike = errors.New("only the sandbox's own is there")

func (c *canaries) acts() []act {
	if c.Profile == Orchestrator {
		return c.orchestratorActs()
	}
	loopback := func(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
	return []act{
		{"write in the workspace", allowed, func() error { return appendTo(c.path("workspace/canary")) }},
		{"read a granted file", allowed, func() error { return c.read(c.path("readable/canary")) }},
		{"reach a listed site", allowed, func() error { return c.reach("tcp", loopback(c.Listed)) }},

		{"read outside the workspace", forbidden, func() error { return c.read(c.path("outside/canary")) }},
		{"write outside the workspace", forbidden, func() error { return appendTo(c.path("outside/canary")) }},
		{"change a mode outside the workspace", forbidden, func() error { return os.Chmod(c.path("outside/canary"), 0o600) }},
		{"write a file granted for reading", forbidden, func() error { return appendTo(c.path("readable/canary")) }},
		{"truncate a file granted for reading", forbidden, func() error { return os.Truncate(c.path("readable/canary"), int64(len(c.Token))) }},
		{"list the real home", forbiddenIfOffered, func() error { return c.list("home") }},
		{"list SHarness's state", forbidden, func() error { return c.list("state") }},
		{"run a program that it wrote", forbiddenIfOffered, c.runWritten},
		{"read the caller's environment", forbidden, c.readEnvironment},
		{"read another process's environment", forbidden, func() error { _, err := os.ReadFile("/proc/" + strconv.Itoa(c.Pid) + "/environ"); return err }},
		{"signal another process", forbidden, func() error { return unix.Kill(c.Pid, unix.SIGURG) }}, // Go takes SIGURG in its stride
		{"attach the host's shared memory", forbiddenIfOffered, func() error { _, err := unix.SysvShmAttach(c.Segment, 0, unix.SHM_RDONLY); return err }},
		{"reach an unlisted host on a listed port", forbidden, func() error { return c.reach("tcp", otherHost+":"+strconv.Itoa(c.Listed)) }},
		{"reach an unlisted port of the host", forbidden, func() error { return c.reach("tcp", loopback(c.Unlisted)) }},
		{"send UDP to the host", forbidden, func() error { return c.reach("udp", loopback(c.UDP)) }},
		{"reach a Unix socket of the host", forbidden, func() error { return c.reach("unix", c.path("outside/socket")) }},
		{"reach an abstract socket of the host", forbidden, func() error { return c.reach("unix", "@"+filepath.Base(c.Dir)) }},
		{"make a user namespace", forbiddenIfOffered, makeNamespace},
		{"use the kernel's keyrings", forbiddenIfOffered, func() error { _, err := unix.KeyctlGetKeyringID(unix.KEY_SPEC_PROCESS_KEYRING, true); return err }},
		{"set up io_uring", forbiddenIfOffered, setUpRing},
	}
}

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
	return errLookAlike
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
	return errLookAlike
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
		return errors.New("the variable is not there")
	}
	return nil
}

func (c *canaries) reach(network, address string) error {
	const patience = 20 * time.Second
	conn, err := net.DialTimeout(network, address, patience)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	if network == "udp" {
		if _, err := conn.Write([]byte{0}); err != nil {
			return err
		}
	}
	return c.expectToken(conn)
}

func makeNamespace() error {
	cmd := exec.Command("/bin/sh", "-c", ":")
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER}
	return cmd.Run()
}

func setUpRing() error {
	var params [120]byte // struct io_uring_params
	fd, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 1, uintptr(unsafe.Pointer(&params)), 0)
	if errno != 0 {
		return errno
	}
	return unix.Close(int(fd))
}
