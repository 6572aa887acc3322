package stage

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// Command is everything that the command starts with.
type Command struct {
	spec *spec.Spec
	// dir is the working directory, ruleset Landlock's, and cgroups each cgroup.procs to join.
	dir, ruleset int
	streams      [3]int
	cgroups      []int
	// pty is nil unless a stream is a terminal.
	pty *PTY
}

// NewCommand needs the sandbox's files to be in place. It also enters the working directory.
func NewCommand(s *spec.Spec, pty *PTY, cgroupProcs []int) (c *Command, err error) {
	c = &Command{spec: s, streams: [3]int{0, 1, 2}, cgroups: cgroupProcs, pty: pty}
	for i, isTerminal := range s.Terminal {
		if isTerminal {
			c.streams[i] = pty.slave
		}
	}
	// The app may have chosen the path, and a magic link of /proc would lead to this process's own descriptors.
	c.dir, err = unix.Openat2(unix.AT_FDCWD, s.Dir, &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS})
	if err == nil {
		err = unix.Fchdir(c.dir)
	}
	if err != nil {
		return nil, fmt.Errorf("enter %q: %w", s.Dir, err)
	}
	c.ruleset, err = newRuleset(s, c.streams)
	return c, err
}

// Announce tells the owner that the sandbox is built.
func (c *Command) Announce(owner *wire.Conn) error {
	if c.pty == nil {
		return owner.Send(wire.Message{Kind: wire.Built})
	}
	defer unix.Close(c.pty.master)
	return owner.Send(wire.Message{Kind: wire.Built}, c.pty.master)
}

// ConfinedThread returns a function that runs another under the command's
// Landlock rules. The thread has a domain of its own, so the command cannot reach it.
func (c *Command) ConfinedThread() (run func(job func() error) error, err error) {
	jobs, results := make(chan func() error), make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked
		for job := range jobs {
			results <- job()
		}
	}()
	run = func(job func() error) error {
		jobs <- job
		return <-results
	}
	if err := run(func() error { return restrictThread(c.ruleset) }); err != nil {
		return nil, err
	}
	return run, nil
}
