package stage

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
	"kernel.org/pub/linux/libs/security/libcap/psx"
)

// restrictThread applies Landlock to the calling thread, which must be locked.
func restrictThread(ruleset int) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("set no_new_privs: %w", err)
	}
	if err := ll.LandlockRestrictSelf(ruleset, 0); err != nil {
		return fmt.Errorf("apply Landlock: %w", err)
	}
	return nil
}

// emptyBoundingSet keeps even uid 0 from gaining a capability by execve. It
// applies to the calling thread.
func emptyBoundingSet() error {
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			return nil // past the last one that this kernel has
		} else if err != nil {
			return fmt.Errorf("empty the bounding set: %w", err)
		}
	}
}

// changeUser gives the calling thread id as its user and only group, unless id is 0.
func changeUser(id int) error {
	if id == 0 {
		return nil
	}
	// Raw calls, because the library's would change every thread.
	for _, call := range [][2]uintptr{{unix.SYS_SETGROUPS, 0}, {unix.SYS_SETRESGID, uintptr(id)}, {unix.SYS_SETRESUID, uintptr(id)}} {
		if _, _, errno := unix.RawSyscall(call[0], call[1], call[1], call[1]); errno != 0 {
			return fmt.Errorf("change to uid %d: %w", id, errno)
		}
	}
	return nil
}

// DropCapabilities empties the capabilities of every thread of a supervisor, with or without cgo.
func DropCapabilities() error { return clearCapabilities(psx.Syscall3) }

func clearCapabilities(call func(trap, a1, a2, a3 uintptr) (r1, r2 uintptr, errno unix.Errno)) error {
	sets := &struct {
		header unix.CapUserHeader
		data   [2]unix.CapUserData
	}{header: unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}}
	var pin runtime.Pinner
	pin.Pin(sets)
	defer pin.Unpin()
	if _, _, errno := call(unix.SYS_CAPSET, uintptr(unsafe.Pointer(&sets.header)), uintptr(unsafe.Pointer(&sets.data)), 0); errno != 0 {
		return fmt.Errorf("drop capabilities: %w", errno)
	}
	return nil
}
