package broker

import (
	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/descendants"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
)

// processCalls act on a process by its id. The id is in a register, so the call
// itself can proceed.
func processCalls() map[int]notify.Handler {
	const ioprioWhoProcess = 1
	calls := map[int]notify.Handler{
		unix.SYS_KILL:        func(c *notify.Call) (int, error) { return 0, processOrGroup(c, c.Int(0)) },
		unix.SYS_SETPGID:     setGroup,
		unix.SYS_FCNTL:       setOwner,
		unix.SYS_SETPRIORITY: byKind(unix.PRIO_PROCESS),
		unix.SYS_IOPRIO_SET:  byKind(ioprioWhoProcess),
	}
	for _, number := range []int{
		unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO, unix.SYS_PRLIMIT64,
		unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETATTR, unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETSCHEDULER,
	} {
		calls[number] = func(c *notify.Call) (int, error) { return 0, process(c.Int(0)) }
	}
	return calls
}

// process answers as a pid namespace would: what is outside does not exist.
func process(pid int) error {
	if pid == 0 || descendants.Has(pid) {
		return notify.Proceed
	}
	return unix.ESRCH
}

// group takes 0 for the caller's own.
func group(c *notify.Call, id int) error {
	if id == 0 {
		caller, _ := descendants.Find(c.Thread())
		id = caller.Group
	}
	if id > 0 && descendants.HasGroup(id) {
		return notify.Proceed
	}
	return unix.ESRCH
}

func processOrGroup(c *notify.Call, id int) error {
	switch {
	case id > 0:
		return process(id)
	case id == -1: // every process of the user
		return unix.EPERM
	}
	return group(c, -id)
}

func setGroup(c *notify.Call) (int, error) {
	if c.Int(1) == unix.Getpgrp() {
		return 0, unix.EPERM
	}
	return 0, notify.Proceed
}

func setOwner(c *notify.Call) (int, error) {
	if c.Int(2) == 0 { // nobody
		return 0, notify.Proceed
	}
	return 0, processOrGroup(c, c.Int(2))
}

// byKind is for a call that takes a kind and an id. The kinds are a process, a
// group and a user, numbered in that order.
func byKind(first int) notify.Handler {
	return func(c *notify.Call) (int, error) {
		switch c.Int(0) - first {
		case 0:
			return 0, process(c.Int(1))
		case 1:
			return 0, group(c, c.Int(1))
		}
		return 0, unix.EPERM
	}
}
