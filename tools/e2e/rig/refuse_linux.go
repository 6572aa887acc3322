package rig

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// refusePrivilege fails the calls that need a capability, as Ubuntu's AppArmor does
// in a user namespace of a program without a profile.
func refusePrivilege() error {
	return refuse(0, unix.SYS_MOUNT, unix.SYS_FSOPEN, unix.SYS_OPEN_TREE, unix.SYS_PIVOT_ROOT, unix.SYS_SETHOSTNAME)
}

// refuseAsDocker fails what a sandbox might use and Docker's default profile does not allow.
func refuseAsDocker() error {
	return refuse(unix.CLONE_NEWUSER, unix.SYS_UNSHARE, unix.SYS_PIDFD_GETFD, unix.SYS_KCMP, unix.SYS_MOUNT, unix.SYS_FSOPEN)
}

// refuse makes some calls fail with EPERM, and so a clone that has one of cloneFlags.
func refuse(cloneFlags uint32, calls ...uint32) error {
	const load, equal, anyOf = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_JMP | unix.BPF_JSET
	const number, firstArgument = 0, 16 // in struct seccomp_data
	deny := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
	program := []unix.SockFilter{{Code: load, K: number}}
	for _, call := range calls {
		program = append(program, unix.SockFilter{Code: equal, K: call, Jf: 1}, deny)
	}
	program = append(program,
		unix.SockFilter{Code: equal, K: unix.SYS_CLONE, Jf: 3},
		unix.SockFilter{Code: load, K: firstArgument},
		unix.SockFilter{Code: anyOf, K: cloneFlags, Jf: 1}, deny,
		unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	filter := &unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(filter))); errno != 0 {
		return errno
	}
	return nil
}
