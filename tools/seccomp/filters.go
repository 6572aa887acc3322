package main

import (
	_ "embed"
	"strings"

	seccomp "github.com/seccomp/libseccomp-golang"
	"golang.org/x/sys/unix"
)

var (
	//go:embed allowed.txt
	allowed string
	//go:embed privileged.txt
	privileged string
	//go:embed door.txt
	doorCalls string
)

func filters() []filter {
	return []filter{allowlist(), door(), terminal(), noMemfd(), portsOnly(), renames(), connects(), observe(), bare(), bareSignals(), bareOpen(), bareTruncate()}
}

func names(list string) []string {
	var calls []string
	for line := range strings.Lines(list) {
		line, _, _ = strings.Cut(line, "#")
		calls = append(calls, strings.Fields(line)...)
	}
	return calls
}

// allowlist answers ENOSYS for what it does not know, which is the error that
// makes a C library fall back to an older call. That is also how clone3, whose
// flags a filter cannot read, and io_uring, which would bypass the filter, are refused.
func allowlist() filter {
	const namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	allow := seccomp.ActAllow
	rules := []rule{
		{action: allow, calls: names(allowed)},
		{action: fail(unix.EPERM), calls: names(privileged)},
		on("clone", allow, masked(0, namespaces, 0)),
		on("clone", fail(unix.EPERM), has(0, unix.CLONE_NEWUSER)),
		on("unshare", allow, masked(0, namespaces|unix.CLONE_NEWTIME, 0)),
		on("unshare", fail(unix.EPERM), has(0, unix.CLONE_NEWUSER)),
		on("socket", allow, is(0, unix.AF_UNIX)),
		on("socketpair", allow, is(0, unix.AF_UNIX)),
		on("socket", allow, is(0, unix.AF_NETLINK), is(2, unix.NETLINK_ROUTE)),
		on("socket", allow, is(0, unix.AF_NETLINK), is(2, unix.NETLINK_SOCK_DIAG)),
	}
	// Plain TCP and UDP only: Landlock's port rule does not see Multipath TCP or SCTP.
	const typeMask = 0xf
	for _, family := range []uint64{unix.AF_INET, unix.AF_INET6} {
		for _, kind := range [][2]uint64{{unix.SOCK_STREAM, unix.IPPROTO_TCP}, {unix.SOCK_DGRAM, unix.IPPROTO_UDP}} {
			for _, protocol := range []uint64{0, kind[1]} {
				rules = append(rules, on("socket", allow, is(0, family), masked(1, typeMask, kind[0]), is(2, protocol)))
			}
		}
		// Go listens with Multipath TCP first, and falls back on this error.
		rules = append(rules, on("socket", fail(unix.EPROTONOSUPPORT), is(0, family), masked(1, typeMask, unix.SOCK_STREAM), is(2, unix.IPPROTO_MPTCP)))
	}
	return filter{name: "allowlist", otherwise: fail(unix.ENOSYS), rules: rules}
}

// door is a second allowlist, which a bundled door installs on top of the first once it
// has been executed. It can then start no program or process, and reach into no other.
func door() filter {
	return filter{name: "door", otherwise: fail(unix.ENOSYS), rules: []rule{
		{action: seccomp.ActAllow, calls: names(doorCalls)},
		{action: fail(unix.EPERM), calls: names("execve execveat fork vfork ptrace process_vm_readv process_vm_writev pidfd_getfd")},
		on("clone", seccomp.ActAllow, has(0, unix.CLONE_THREAD)),
		on("clone", fail(unix.EPERM), masked(0, unix.CLONE_THREAD, 0)),
	}}
}

// terminal keeps a process from typing into a terminal. It is a program of its
// own because libseccomp cannot allow a call except for several values.
func terminal() filter {
	return filter{name: "terminal", otherwise: seccomp.ActAllow, rules: []rule{
		on("ioctl", fail(unix.EPERM), is(1, unix.TIOCSTI)),
		on("ioctl", fail(unix.EPERM), is(1, unix.TIOCLINUX)),
	}}
}

// noMemfd closes the one kind of file that neither Landlock nor a mount's
// noexec flag covers.
func noMemfd() filter {
	return filter{name: "no-memfd", otherwise: seccomp.ActAllow, rules: []rule{on("memfd_create", fail(unix.ENOSYS))}}
}

// renames hands them to the supervisor, which helps where a view cannot rename a folder.
func renames() filter {
	return filter{name: "renames", otherwise: seccomp.ActAllow, rules: []rule{{action: seccomp.ActNotify, calls: []string{"rename", "renameat", "renameat2"}}}}
}

// portsOnly refuses TCP Fast Open, which connects without calling connect.
func portsOnly() filter {
	refuse := fail(unix.EOPNOTSUPP)
	return filter{name: "ports-only", otherwise: seccomp.ActAllow, rules: []rule{
		on("sendto", refuse, has(3, unix.MSG_FASTOPEN)),
		on("sendmsg", refuse, has(2, unix.MSG_FASTOPEN)),
		on("sendmmsg", refuse, has(3, unix.MSG_FASTOPEN)),
	}}
}

// connects shows the supervisor each connection, so that a door can be on any port.
func connects() filter {
	return filter{name: "connects", otherwise: seccomp.ActAllow, rules: []rule{on("connect", seccomp.ActNotify)}}
}

// observe shows the supervisor the calls that name a file or an address. They skip
// the allowlist, so each must be on it without a condition.
func observe() filter {
	return filter{name: "observe", otherwise: seccomp.ActAllow, rules: []rule{{action: seccomp.ActNotify, calls: names(`
		open openat openat2 creat truncate execve execveat chdir connect
		stat lstat newfstatat statx access faccessat faccessat2 readlink readlinkat
		mkdir mkdirat mknod mknodat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat`)}}}
}
