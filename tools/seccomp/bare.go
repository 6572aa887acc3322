package main

import (
	seccomp "github.com/seccomp/libseccomp-golang"
	"golang.org/x/sys/unix"
)

// Requests that x/sys does not name. They are the same on amd64 and arm64.
const (
	fioSetOwn       = 0x8901
	fsIocFSSetXattr = 0x401c5820
	fsIocSetVersion = 0x40087602
	ext4SetVersion  = 0x40086604
)

// The filters in this file replace namespaces. What a filter cannot decide
// from registers alone, it hands to the sandbox's supervisor.
var ask = seccomp.ActNotify

func isNot(argument uint, value uint64) seccomp.ScmpCondition {
	return seccomp.ScmpCondition{Argument: argument, Op: seccomp.CompareNotEqual, Operand1: value}
}

// bare is for every sandbox without namespaces.
func bare() filter {
	const typeMask = 0xf
	rules := []rule{
		{action: ask, calls: names("socket bind listen connect getsockname recvmsg")},
		on("sendto", ask, isNot(4, 0)),
		on("recvfrom", ask, isNot(4, 0)),
		on("setsockopt", ask, is(1, unix.SOL_IP)),
		on("setsockopt", ask, is(1, unix.SOL_IPV6)),
		on("socketpair", ask, masked(1, typeMask, unix.SOCK_DGRAM)),
		on("socketpair", ask, masked(1, typeMask, unix.SOCK_RAW)), // another name for SOCK_DGRAM in AF_UNIX

		// Landlock does not govern a file's metadata.
		{action: ask, calls: names(`chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat
			utime utimes futimesat utimensat
			setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr`)},
		on("ioctl", ask, is(1, unix.TIOCGPTPEER)),

		{action: ask, calls: names("setpriority ioprio_set")},
		{action: ask, calls: names("prlimit64 sched_setaffinity sched_setattr sched_setparam sched_setscheduler"), when: []seccomp.ScmpCondition{isNot(0, 0)}},

		{action: fail(unix.ENOSYS), calls: names(`shmget shmat shmdt shmctl semget semop semtimedop semctl
			msgget msgsnd msgrcv msgctl mq_open mq_unlink`)},

		// A listener of the app's own would be asked first, once the supervisor's is closed.
		on("seccomp", fail(unix.EBUSY), has(1, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)),
		// The supervisor cannot read the calls of a process that is not dumpable, and
		// programs that ask for that exit if they are refused.
		on("prctl", fail(0), is(0, unix.PR_SET_DUMPABLE), is(1, 0)),
	}
	// These change a file through a descriptor that is open for reading only.
	for _, request := range []uint64{
		unix.FS_IOC_SETFLAGS, fsIocFSSetXattr, fsIocSetVersion, ext4SetVersion, unix.FS_IOC_ENABLE_VERITY, unix.FS_IOC_SET_ENCRYPTION_POLICY,
	} {
		rules = append(rules, on("ioctl", fail(unix.EOPNOTSUPP), is(1, request)))
	}
	return filter{name: "bare", otherwise: seccomp.ActAllow, rules: rules}
}

// bareSignals keeps signals inside where Landlock cannot, below ABI 6.
func bareSignals() filter {
	return filter{name: "bare-signals", otherwise: seccomp.ActAllow, rules: []rule{
		{action: ask, calls: names("kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo")},
		on("setpgid", ask, isNot(1, 0)),            // a member of the supervisor's group could signal it
		on("pidfd_send_signal", fail(unix.ENOSYS)), // the descriptor could be swapped after a check
		// A file's owner gets signals from it.
		on("fcntl", ask, is(1, unix.F_SETOWN)),
		on("fcntl", fail(unix.EPERM), is(1, unix.F_SETOWN_EX)),
		on("ioctl", fail(unix.EPERM), is(1, fioSetOwn)),
		on("ioctl", fail(unix.EPERM), is(1, unix.SIOCSPGRP)),
	}}
}

// bareOpen refuses to open a file for neither reading nor writing. Landlock allows
// that for any path, and below ABI 5 does not govern the ioctls that could follow.
func bareOpen() filter {
	return filter{name: "bare-open", otherwise: seccomp.ActAllow, rules: []rule{
		on("open", fail(unix.EACCES), has(1, unix.O_ACCMODE)),
		on("openat", fail(unix.EACCES), has(2, unix.O_ACCMODE)),
		on("openat2", fail(unix.ENOSYS)), // its flags are in memory
	}}
}

// bareTruncate closes, together with bareOpen, the ways to empty a file without
// opening it for writing. Landlock misses them below ABI 3.
func bareTruncate() filter {
	const mask = unix.O_ACCMODE | unix.O_TRUNC
	return filter{name: "bare-truncate", otherwise: seccomp.ActAllow, rules: []rule{
		on("truncate", ask),
		on("open", fail(unix.EACCES), masked(1, mask, unix.O_RDONLY|unix.O_TRUNC)),
		on("openat", fail(unix.EACCES), masked(2, mask, unix.O_RDONLY|unix.O_TRUNC)),
	}}
}
