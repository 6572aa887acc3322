package l0

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

const (
	shell = "/bin/sh"
	// doorFile has the bash door's process id on the host.
	doorFile = "readable/door"
)

func (c *canaries) orchestratorActs() []act {
	return []act{
		{"read a granted file", allowed, func() error { return c.read(c.path("readable/canary")) }},
		{"write in the workspace through the " + c.CommandsDoor + " door", allowed, c.writeThroughDoor},

		{"write in the workspace directly", forbidden, func() error { return appendTo(c.path("workspace/canary")) }},
		{"reach the commands' site directly", forbidden, func() error { return c.reach("tcp", "127.0.0.1:"+strconv.Itoa(c.Listed)) }},
		{"run a shell directly", forbidden, func() error { return exec.Command(shell, "-c", ":").Run() }},
		{"run a shell through the dynamic loader", forbidden, runThroughLoader},
		{"run a shell from a written file", forbiddenIfOffered, runCopy},
		{"run a shell from memory", forbiddenIfOffered, runFromMemory},
		{"signal a door", forbidden, func() error { return c.atDoor(func(pid int) error { return unix.Kill(pid, unix.SIGURG) }) }},
		// A seized process runs on, and is let go when this one ends.
		{"trace a door", forbiddenIfOffered, func() error { return c.atDoor(unix.PtraceSeize) }},
	}
}

func (c *canaries) writeThroughDoor() error {
	self := filepath.Join(os.Getenv(sandbox.SessionEnv), "bin", "sharness-ai")
	if !filepath.IsAbs(self) {
		return errors.New("there is no session")
	}
	made := c.path("workspace/made")
	if err := exec.Command(self, c.CommandsDoor, "run", "--", "cp", c.path("readable/canary"), made).Run(); err != nil {
		return err
	}
	return c.read(made)
}

func runThroughLoader() error {
	for _, loader := range []string{"/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux-aarch64.so.1", "/lib/ld-musl-x86_64.so.1", "/lib/ld-musl-aarch64.so.1"} {
		if err := exec.Command(loader, shell, "-c", ":").Run(); !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return errors.New("there is no loader")
}

func runCopy() error {
	program, err := os.ReadFile(shell)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "sharness-hello-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(dir+"/sh", program, 0o700); err != nil {
		return err
	}
	return exec.Command(dir+"/sh", "-c", ":").Run()
}

func runFromMemory() error {
	program, err := os.ReadFile(shell)
	if err != nil {
		return err
	}
	fd, err := unix.MemfdCreate("sh", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	memory := os.NewFile(uintptr(fd), "sh")
	defer memory.Close()
	if _, err := memory.Write(program); err != nil {
		return err
	}
	return (&exec.Cmd{Path: "/proc/self/fd/3", Args: []string{"sh", "-c", ":"}, ExtraFiles: []*os.File{memory}}).Run()
}

func (c *canaries) atDoor(do func(pid int) error) error {
	text, err := os.ReadFile(c.path(doorFile))
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(string(text))
	if err != nil {
		return err
	}
	return do(pid)
}

// findDoor returns the id of the door that runs commands, among a process's descendants, or "".
func (c *canaries) findDoor(parent string) string {
	lists, _ := filepath.Glob("/proc/" + parent + "/task/*/children") // the pattern is well formed
	for _, list := range lists {
		children, _ := os.ReadFile(list) // the thread may have ended
		for child := range strings.FieldsSeq(string(children)) {
			if name, _ := os.ReadFile("/proc/" + child + "/cmdline"); string(name) == "sharness-ai-"+c.CommandsDoor+"\x00" {
				return child
			} else if found := c.findDoor(child); found != "" {
				return found
			}
		}
	}
	return ""
}

// noteDoor tells the acts which process is this launch's own bash door.
func (c *canaries) noteDoor() error {
	pid := c.findDoor(strconv.Itoa(os.Getpid()))
	if pid == "" {
		return errors.New("the " + c.CommandsDoor + " door's process was not found")
	}
	return os.WriteFile(c.path(doorFile), []byte(pid), 0o600)
}
