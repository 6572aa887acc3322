package birth

import "syscall"

// Shape is the part of a sandbox that must be known before pid 1 starts.
type Shape struct {
	HostNetwork bool
	// Outlive keeps pid 1 alive when its owner is killed, to remove the cgroups
	// and restore the terminal. It ends the sandbox all the same, when the control socket closes.
	Outlive bool
	UID     int
	// Bare means no namespaces at all. Then it supervises from the host.
	Bare bool
	// Keeper mounts a view, and runs no command.
	Keeper bool
}

// From <linux/capability.h>.
const (
	capChown          = 0
	capDACOverride    = 1
	capFowner         = 3
	capFsetid         = 4
	capSetgid         = 6
	capSetuid         = 7
	capSetpcap        = 8
	capNetBindService = 10
	capNetAdmin       = 12
	capNetRaw         = 13
	capSysAdmin       = 21
)

func (s Shape) namespaces() *syscall.SysProcAttr {
	if s.Bare {
		return &syscall.SysProcAttr{Setsid: true}
	}
	sys := &syscall.SysProcAttr{
		// With user mappings to write, Go would copy this process's memory. So they
		// are written afterwards, and the fork is a vfork like Go's usual one.
		Cloneflags: syscall.CLONE_VM | syscall.CLONE_VFORK |
			syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWIPC | syscall.CLONE_NEWUTS | syscall.CLONE_NEWCGROUP,
		// Only these survive pid 1's execve.
		AmbientCaps: []uintptr{capSysAdmin, capNetAdmin, capNetBindService, capNetRaw, capSetpcap},
		Setsid:      true,
	}
	if !s.HostNetwork {
		sys.Cloneflags |= syscall.CLONE_NEWNET
	}
	if s.UID != 0 {
		sys.AmbientCaps = append(sys.AmbientCaps, capSetuid, capSetgid)
	}
	if s.Keeper {
		// These are what overlayfs uses on its layers, as whoever mounted it. Each
		// access is checked against the caller's own rights first.
		sys.AmbientCaps = append(sys.AmbientCaps, capDACOverride, capFowner, capChown, capFsetid)
	}
	if !s.Outlive {
		sys.Pdeathsig = syscall.SIGKILL
	}
	return sys
}
