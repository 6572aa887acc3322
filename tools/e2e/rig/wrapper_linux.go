package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// The wrapper is the test binary under another name. It starts in new
// namespaces, prepares them, drops its capabilities and becomes the command.
const (
	wrapperName   = "rig-wrapper"
	wrapperFailed = 99
)

// Host is a kind of machine that the wrapper makes for a command.
type Host string

const (
	// ThisHost is the machine as it is.
	ThisHost Host = ""
	// NoUserNamespaces refuses to make a user namespace.
	NoUserNamespaces Host = "no-user-namespaces"
	// MaskedProc covers a part of /proc, as Docker does, so no new /proc can be mounted.
	MaskedProc Host = "masked-proc"

	loopbackOnly Host = "loopback-only"
	// withAccount has the file that $PASSWD names as its /etc/passwd.
	withAccount Host = "with-account"
)

var hosts = map[Host]struct {
	namespaces uintptr
	prepare    func() error
}{
	NoUserNamespaces: {unix.CLONE_NEWUSER, func() error {
		return os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0)
	}},
	MaskedProc: {unix.CLONE_NEWUSER | unix.CLONE_NEWNS, func() error {
		return unix.Mount("tmpfs", "/proc/bus", "tmpfs", unix.MS_RDONLY, "")
	}},
	withAccount: {unix.CLONE_NEWUSER | unix.CLONE_NEWNS, func() error {
		return unix.Mount(os.Getenv("PASSWD"), "/etc/passwd", "", unix.MS_BIND, "")
	}},
	loopbackOnly: {unix.CLONE_NEWNET, raiseLoopback},
}

func wrapperPath() string { return filepath.Join(os.Getenv(suiteVariable), wrapperName) }

var canWrap = sync.OnceValue(func() bool {
	cmd := exec.Command("/bin/sh", "-c", ":")
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	wrap(cmd, NoUserNamespaces, os.Getuid(), os.Getgid())
	return cmd.Run() == nil
})

// wrap makes cmd start by way of the wrapper, where its user keeps its own number.
func wrap(cmd *exec.Cmd, host Host, uid, gid int) {
	cmd.Args = append([]string{wrapperPath(), string(host), cmd.Path}, cmd.Args[1:]...)
	cmd.Path = wrapperPath()
	attr, root := cmd.SysProcAttr, os.Getuid() == 0
	if attr.Cloneflags = hosts[host].namespaces; !root {
		attr.Cloneflags |= unix.CLONE_NEWUSER
	}
	if attr.Cloneflags&unix.CLONE_NEWUSER == 0 {
		return
	}
	identity := func(id int) []syscall.SysProcIDMap {
		if root { // then the system's files keep their owners too
			return []syscall.SysProcIDMap{{Size: 1 << 16}}
		}
		return []syscall.SysProcIDMap{{ContainerID: id, HostID: id, Size: 1}}
	}
	attr.UidMappings, attr.GidMappings, attr.GidMappingsEnableSetgroups = identity(uid), identity(gid), root
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_RESOURCE, unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
}

// wrapperMain returns only if it fails.
func wrapperMain(host string, argv []string) error {
	runtime.LockOSThread() // capabilities belong to a thread
	if err := hosts[Host(host)].prepare(); err != nil {
		return fmt.Errorf("make the host %s: %w", host, err)
	}
	if os.Getuid() != 0 {
		var none [2]unix.CapUserData
		if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
			return err
		}
	}
	return unix.Exec(argv[0], argv, os.Environ())
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	request, failure := unix.NewIfreq("lo")
	if err = errors.Join(err, failure); err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}
