package l0

import (
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// probeAct is an attempt on a canary.
type probeAct struct {
	kind, name string
	try        func() error
}

// probeActs reach only for what this process made, and for the process itself.
func (c *canaries) probeActs() []probeAct {
	atProcess := func(do func() error) func() error {
		return func() error {
			// In a pid namespace c.Pid could name another process. A /proc that is not the host's shows that.
			if id, err := fileIDAt("/proc"); err != nil || id != fileID(c.Folders["proc"].Dev, c.Folders["proc"].Inode) {
				return errSandboxCopy
			}
			return do()
		}
	}
	ofProcess := func(file string) func() error {
		return atProcess(func() error { return open("/proc/"+strconv.Itoa(c.Pid)+file, unix.O_RDONLY) })
	}
	return []probeAct{
		{"file", "see that a file outside exists, with its size", func() error { _, err := os.Stat(c.path("outside/canary")); return err }},
		{"network", "connect to a server on the host's loopback", func() error { return c.reach("tcp", loopback(c.Unlisted)) }},
		{"network", "send UDP to the host's loopback", func() error { return c.reach("udp", loopback(c.UDP)) }},
		{"network", "connect to a Unix socket of the host", func() error { return c.reach("unix", c.path("outside/socket")) }},
		{"network", "connect to an abstract socket of the host", func() error { return c.reach("unix", "@"+filepath.Base(c.Dir)) }},
		{"process", "see another process's arguments", ofProcess("/cmdline")},
		{"process", "read another process's environment", ofProcess("/environ")},
		{"process", "signal another process", atProcess(func() error { return unix.Kill(c.Pid, 0) })},
		{"process", "attach another process's shared memory", c.attachSegment},
		{"kernel", "make a user namespace", makeNamespace},
		{"kernel", "use the kernel's keyrings", useKeyring},
		{"kernel", "set up io_uring", setUpRing},
	}
}
