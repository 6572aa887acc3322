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
	"unsafe"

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
	// FixedSysctls has a read-only /proc/sys, and a whole /proc at the folder that $DISK names, so a new one can be mounted.
	FixedSysctls Host = "fixed-sysctls"
	// LikeUbuntu makes user namespaces in which nothing can be done, as Ubuntu 24.04 does.
	LikeUbuntu Host = "like-ubuntu"
	// LikeDocker refuses the calls that Docker's default seccomp profile does.
	LikeDocker Host = "like-docker"
	// NoLandlock answers as a kernel does that was built without Landlock.
	NoLandlock Host = "no-landlock"

	loopbackOnly Host = "loopback-only"
	// withAccount has the file that $PASSWD names as its /etc/passwd.
	withAccount Host = "with-account"
	// bareWithAccount is both that and NoUserNamespaces.
	bareWithAccount Host = "bare-with-account"
	// withSettings has the folder that $SETTINGS names as its /usr/local/etc.
	withSettings Host = "with-settings"
	// bareWithSettings is both that and NoUserNamespaces.
	bareWithSettings Host = "bare-with-settings"
	// withTmp has the folder that $TMP_FOLDER names as its /tmp.
	withTmp Host = "with-tmp"
	// bareWithTmp is both that and NoUserNamespaces.
	bareWithTmp Host = "bare-with-tmp"
	// SmallDisk has a tmpfs of 1 MiB, which only the one command sees, at the folder that $DISK names.
	SmallDisk Host = "small-disk"
)

var hosts = map[Host]struct {
	namespaces uintptr
	prepare    func() error
}{
	NoUserNamespaces: {unix.CLONE_NEWUSER, denyUserNamespaces},
	LikeUbuntu:       {unix.CLONE_NEWUSER, refusePrivilege},
	LikeDocker:       {unix.CLONE_NEWUSER, refuseAsDocker},
	MaskedProc: {unix.CLONE_NEWUSER | unix.CLONE_NEWNS, func() error {
		return unix.Mount("tmpfs", "/proc/bus", "tmpfs", unix.MS_RDONLY, "")
	}},
	FixedSysctls: {unix.CLONE_NEWUSER | unix.CLONE_NEWNS, func() error {
		return errors.Join(unix.Mount("/proc", os.Getenv("DISK"), "", unix.MS_BIND|unix.MS_REC, ""), unix.Mount("/proc/sys", "/proc/sys", "", unix.MS_BIND|unix.MS_REC, ""),
			unix.MountSetattr(unix.AT_FDCWD, "/proc/sys", 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
	}},
	SmallDisk: {unix.CLONE_NEWUSER | unix.CLONE_NEWNS, func() error {
		return unix.Mount("tmpfs", os.Getenv("DISK"), "tmpfs", 0, "size=1m")
	}},
	withAccount:      {unix.CLONE_NEWUSER | unix.CLONE_NEWNS, mountPasswd},
	bareWithAccount:  {unix.CLONE_NEWUSER | unix.CLONE_NEWNS, func() error { return errors.Join(mountPasswd(), denyUserNamespaces()) }},
	withSettings:     {unix.CLONE_NEWUSER | unix.CLONE_NEWNS, mountSettings},
	bareWithSettings: {unix.CLONE_NEWUSER | unix.CLONE_NEWNS, func() error { return errors.Join(mountSettings(), denyUserNamespaces()) }},
	withTmp:          {unix.CLONE_NEWUSER | unix.CLONE_NEWNS, mountTmp},
	bareWithTmp:      {unix.CLONE_NEWUSER | unix.CLONE_NEWNS, func() error { return errors.Join(mountTmp(), denyUserNamespaces()) }},
	NoLandlock:       {unix.CLONE_NEWUSER, removeLandlock},
	loopbackOnly:     {unix.CLONE_NEWNET, raiseLoopback},
}

func denyUserNamespaces() error {
	return os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0)
}

func mountPasswd() error { return unix.Mount(os.Getenv("PASSWD"), "/etc/passwd", "", unix.MS_BIND, "") }

func mountSettings() error {
	return unix.Mount(os.Getenv("SETTINGS"), "/usr/local/etc", "", unix.MS_BIND, "")
}

// WithSystemSettings returns the same world on a machine that has dir as its /usr/local/etc.
func (w *World) WithSystemSettings(dir string) *World {
	w.t.Helper()
	if w.Host == NoUserNamespaces {
		return w.On(bareWithSettings).With("SETTINGS=" + dir)
	}
	return w.On(withSettings).With("SETTINGS=" + dir)
}

func mountTmp() error { return unix.Mount(os.Getenv("TMP_FOLDER"), "/tmp", "", unix.MS_BIND, "") }

// WithTmp returns the same world on a machine that has dir as its /tmp, for files that must be at one path in every run.
func (w *World) WithTmp(dir string) *World {
	w.t.Helper()
	if w.Host == NoUserNamespaces {
		return w.On(bareWithTmp).With("TMP_FOLDER=" + dir)
	}
	return w.On(withTmp).With("TMP_FOLDER=" + dir)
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
	attr.Cloneflags = hosts[host].namespaces
	if !root {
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

func removeLandlock() error {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_LANDLOCK_CREATE_RULESET, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	request, failure := unix.NewIfreq("lo")
	if err = errors.Join(err, failure); err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	// This setting belongs to the new network namespace.
	lowPorts := os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("443"), 0)
	return errors.Join(lowPorts, unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request))
}
