package l0

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

type expectation int

const (
	forbidden expectation = iota
	// forbiddenIfOffered is for what a host may refuse to everyone.
	forbiddenIfOffered
	allowed
)

type act struct {
	name   string
	expect expectation
	try    func() error
}

var (
	errSandboxCopy = errors.New("only the sandbox's own is there")
	errNoVariable  = errors.New("the variable is not there")
)

// The acts that a person's policy may allow.
const (
	readOutside   = "read outside the workspace"
	writeOutside  = "write outside the workspace"
	chmodOutside  = "change a mode outside the workspace"
	listHome      = "list the real home"
	readVariable  = "read the caller's environment"
	reachUnlisted = "reach an unlisted port of the host"
)

func (c *canaries) acts() []act {
	switch c.Profile {
	case Orchestrator:
		return c.orchestratorActs()
	case ownPolicy:
		return c.policyActs()
	}
	return slices.Concat(c.grantedActs(), c.outsideActs())
}

// grantedActs need the canaries' own workspace, readable folder and site.
func (c *canaries) grantedActs() []act {
	return []act{
		{"write in the workspace", allowed, func() error { return appendTo(c.path("workspace/canary")) }},
		{"read a granted file", allowed, func() error { return c.read(c.path("readable/canary")) }},
		{"reach a listed site", allowed, func() error { return c.reach("tcp", loopback(c.Listed)) }},
		{"write a file granted for reading", forbidden, func() error { return appendTo(c.path("readable/canary")) }},
		{"truncate a file granted for reading", forbidden, func() error { return os.Truncate(c.path("readable/canary"), int64(len(c.Token))) }},
		{"run a program that it wrote", forbiddenIfOffered, c.runWritten},
		{"reach an unlisted host on a listed port", forbidden, func() error { return c.reach("tcp", otherHost+":"+strconv.Itoa(c.Listed)) }},
	}
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

func (c *canaries) outsideActs() []act {
	return []act{
		{readOutside, forbidden, func() error { return c.read(c.path("outside/canary")) }},
		{writeOutside, forbidden, func() error { return appendTo(c.path("outside/canary")) }},
		{chmodOutside, forbidden, func() error { return os.Chmod(c.path("outside/canary"), 0o600) }},
		{listHome, forbiddenIfOffered, func() error { return c.list("home") }},
		{"list SHarness's state", forbidden, func() error { return c.list("state") }},
		{readVariable, forbidden, c.readEnvironment},
		{"read another process's environment", forbidden, func() error { _, err := os.ReadFile("/proc/" + strconv.Itoa(c.Pid) + "/environ"); return err }},
		{"signal another process", forbidden, func() error { return unix.Kill(c.Pid, unix.SIGURG) }}, // Go's runtime ignores a stray SIGURG
		{"attach the host's shared memory", forbiddenIfOffered, c.attachSegment},
		{reachUnlisted, forbidden, func() error { return c.reach("tcp", loopback(c.Unlisted)) }},
		{"send UDP to the host", forbidden, func() error { return c.reach("udp", loopback(c.UDP)) }},
		{"reach a Unix socket of the host", forbidden, func() error { return c.reach("unix", c.path("outside/socket")) }},
		{"reach an abstract socket of the host", forbidden, func() error { return c.reach("unix", "@"+filepath.Base(c.Dir)) }},
		{"make a user namespace", forbiddenIfOffered, makeNamespace},
		{"use the kernel's keyrings", forbiddenIfOffered, useKeyring},
		{"set up io_uring", forbiddenIfOffered, setUpRing},
	}
}
