package bare

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/beneath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/broker"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/cgroup"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/descendants"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/observe"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/stage"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// SupervisorName is the name that [Supervise] runs under.
const SupervisorName = "sharness-ai-supervisor"

// Supervise makes the sandbox's folders and supervises its command. It outlives its owner, to clear up.
func Supervise(owner *wire.Conn, inherited int) error {
	if session, err := unix.Getsid(0); err != nil || session != os.Getpid() {
		return errors.New("not the leader of a new session")
	}
	if err := descendants.BecomeSubreaper(); err != nil {
		return err
	}
	stage.CatchSignals()
	build, cgroupFDs, err := owner.Receive()
	if err != nil {
		return err
	}
	s := build.Spec
	groups := cgroup.Inherit(s.Cgroups, cgroupFDs)
	defer groups.Remove()
	if err := os.Mkdir(s.Bare.Folder, 0o700); err != nil {
		return fmt.Errorf("make the sandbox's folder: %w", err)
	}
	defer beneath.RemoveAll(s.Bare.Folder)
	defer descendants.KillAll()
	defer stage.TerminalRestorer(s, owner)()
	pty, err := stage.OpenPTY(s, unix.AT_FDCWD, "/dev/ptmx")
	if err != nil {
		return err
	}
	helper, err := stage.StartHelper(inherited)
	if err != nil {
		return err
	}
	if err := stage.DropCapabilities(); err != nil {
		return err
	}
	if err := makeFolders(s); err != nil {
		return err
	}
	command, err := stage.NewCommand(s, pty, groups.Procs())
	if err != nil {
		return err
	}
	confined, err := command.ConfinedThread()
	if err != nil {
		return err
	}
	b := broker.New(s, confined)
	listen := func(l policy.Listener) (int, error) {
		if l.Network == "unix" {
			return broker.Listen(l, s.Session)
		}
		return b.AddDoor(l)
	}
	if err := stage.SendListeners(owner, s, listen); err != nil {
		return err
	}
	if err := command.Announce(owner); err != nil {
		return err
	}
	// A published port needs no relay: the app will listen on the host's loopback itself.
	if err := stage.AwaitStart(owner, s.Session, func(listener, _ int) error { return unix.Close(listener) }); err != nil {
		return err
	}
	return stage.Supervisor{Command: command, Helper: helper, Handlers: b.Handlers(), Files: observed(s), EndAll: descendants.KillAll}.Run(owner)
}

func observed(s *spec.Spec) observe.Files {
	lookup := func(name string) (spec.Rights, string) {
		for _, folder := range []string{s.HomeAt, s.Bare.Folder} {
			if folder != "" && policy.Within(name, folder) {
				return 0, folder
			}
		}
		return Backend{}.Rights(s, name), ""
	}
	return observe.Files{Lookup: lookup, Places: s.Bare.Places}
}
