// Package descendants tells this process's descendants from the host's other
// processes, where no pid namespace does. A subreaper keeps every orphan, so
// nothing that it starts stops being its descendant.
package descendants

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Process is one line of /proc.
type Process struct{ PID, Parent, Group, Threads int }

// BecomeSubreaper makes this process the parent of its descendants' orphans.
func BecomeSubreaper() error {
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return errors.New("/proc does not show this process, so its children cannot be told from others")
	}
	return os.NewSyscallError("become a subreaper", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// Find returns a process, or the process of a thread.
func Find(pid int) (p Process, ok bool) {
	text, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:])) // the name before it can be anything
	if err != nil || len(fields) < 18 {
		return p, false
	}
	number := func(i int) int { n, _ := strconv.Atoi(fields[i]); return n }
	return Process{PID: pid, Parent: number(1), Group: number(2), Threads: number(17)}, true
}

// Processes returns every process that /proc shows.
func Processes() (all []Process) {
	entries, _ := os.ReadDir("/proc") // what could be read is all that there is to go by
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := Find(pid); ok {
				all = append(all, p)
			}
		}
	}
	return all
}

// UserThreads counts the threads that RLIMIT_NPROC does, as far as /proc shows
// them, but for those of one process.
func UserThreads(except int) (threads int) {
	mine := "\nUid:\t" + strconv.Itoa(os.Getuid()) + "\t"
	mapping, _ := os.ReadFile("/proc/self/uid_map")
	initial := strings.Contains(string(mapping), "4294967295")
	for _, p := range Processes() {
		dir := "/proc/" + strconv.Itoa(p.PID)
		// Only this user namespace and those beneath it count, and the link of any other is closed.
		if _, err := os.Readlink(dir + "/ns/user"); err != nil && !initial {
			continue
		}
		if status, _ := os.ReadFile(dir + "/status"); p.PID != except && strings.Contains(string(status), mine) {
			threads += p.Threads
		}
	}
	return threads
}

// List returns the descendants.
func List() []Process {
	children := map[int][]Process{}
	for _, p := range Processes() {
		children[p.Parent] = append(children[p.Parent], p)
	}
	found := children[os.Getpid()]
	delete(children, os.Getpid())
	for i := 0; i < len(found); i++ {
		parent := found[i].PID
		found = append(found, children[parent]...)
		delete(children, parent)
	}
	return found
}

// Has reports whether a process or thread is a descendant.
func Has(pid int) bool {
	for range 3 { // an ancestor that ends during the walk hands its children up
		p, ok := Find(pid)
		for ok && p.Parent != os.Getpid() && p.Parent > 1 {
			p, ok = Find(p.Parent)
		}
		if ok {
			return p.Parent == os.Getpid()
		}
	}
	return false
}

// HasGroup reports whether a process group is made of descendants. It needs this
// process to lead a session: a group lies in one session, which only the
// descendants of its leader can be in.
func HasGroup(group int) bool {
	if group == unix.Getpgrp() {
		return false
	}
	if leader, ok := Find(group); ok && leader.Group == group {
		return Has(group)
	}
	for _, p := range List() {
		if p.Group == group {
			return true
		}
	}
	return false
}

// KillAll kills and reaps every descendant. This process must lead a session, and
// nothing else in it may reap meanwhile: a child's id is safe to signal only
// until it is reaped.
func KillAll() {
	for reap() {
		killed := false
		for _, p := range Processes() {
			if p.Parent != os.Getpid() {
				continue // it becomes a child when its own parent has ended
			}
			// The group goes at once, so that a process cannot stay ahead by forking.
			if group, err := unix.Getpgid(p.PID); err == nil && group > 1 && group != unix.Getpgrp() {
				_ = unix.Kill(-group, unix.SIGKILL)
			}
			killed = unix.Kill(p.PID, unix.SIGKILL) == nil || killed
		}
		if killed {
			_, _ = unix.Wait4(-1, nil, unix.WALL, nil)
		}
	}
}

// reap collects the children that have ended, and reports whether others remain.
func reap() bool {
	for {
		switch pid, err := unix.Wait4(-1, nil, unix.WALL|unix.WNOHANG, nil); {
		case errors.Is(err, unix.ECHILD):
			return false
		case pid == 0:
			return true
		}
	}
}
