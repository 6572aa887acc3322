package sandbox

import (
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/cgroup"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spawn"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/terminal"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
	"github.com/sharness-ai/sharness-go/packages/sandbox/thaw"
)

// process is the owner's side of a sandbox, with either of Linux's back ends.
type process struct {
	plan *Plan
	// spec is the plan's, with the command.
	spec    spec.Spec
	command Command
	// child builds the sandbox, and is then the command or its supervisor.
	child     *spawn.Process
	cgroups   *cgroup.Set
	relay     *terminal.Relay
	listeners []Listener
	// sealed are its mount points in a shared home.
	sealed []int
}

func (b *process) Start(sessionFiles map[string][]byte) error {
	if b.relay != nil {
		b.relay.Start()
	}
	_ = b.child.Conn.Send(wire.Message{Kind: wire.Start, Files: sessionFiles}) // the answer has the cause
	_, err := b.child.Conn.Expect(wire.Started)
	if e, ok := errors.AsType[wire.ExecError](err); ok {
		return &ExecError{Program: b.command.Program, Err: e.Errno}
	}
	if b.spec.Alone && errors.Is(err, io.EOF) { // closed by execve
		return nil
	}
	return err
}

func (b *process) Signal(sig syscall.Signal) {
	_ = b.child.Conn.Send(wire.Message{Kind: wire.Signal, Number: int(sig)}) // fails only once it has ended
	if sig == syscall.SIGTSTP && b.relay == nil {
		terminal.Stop()
		_ = b.child.Conn.Send(wire.Message{Kind: wire.Continue})
	}
}

func (b *process) Kill() { b.plan.backend.Kill(b.child) }

func (b *process) Wait() (Exit, error) {
	for {
		switch m, _, err := b.child.Conn.Receive(); {
		case err != nil: // pid 1 was the command, or was killed
			status := b.child.Wait()
			if status == nil {
				return Exit{}, errors.New("the sandbox's exit status was lost")
			}
			if b.relay != nil && b.plan.traits.OutlivesSupervisor {
				b.relay.Abandon()
			}
			exit := b.exit(*status)
			exit.Unsupervised = !b.spec.Alone
			return exit, nil
		case m.Kind == wire.Exited:
			if b.command.Observe != nil {
				b.command.Observe(m.Attempts)
			}
			exit := b.exit(syscall.WaitStatus(m.Number))
			exit.PrivateWrites = b.plan.privateWrites(m.PrivateWrites)
			return exit, nil
		case m.Kind != wire.Stopped:
			return Exit{}, m.Err()
		case b.relay != nil:
			b.relay.Suspend()
			_ = b.child.Conn.Send(wire.Message{Kind: wire.Continue})
		}
	}
}

func (b *process) exit(status syscall.WaitStatus) Exit {
	if b.relay != nil {
		b.relay.Close()
	}
	exit := Exit{Code: status.ExitStatus(), OutOfMemory: b.cgroups.OutOfMemory()}
	if status.Signaled() {
		exit.Code = 128 + int(status.Signal())
	}
	return exit
}

func (b *process) Close() {
	if b.child != nil {
		b.Kill()
		b.child.Conn.Close()
		if status := b.child.Wait(); status != nil && !status.Exited() {
			b.plan.backend.ClearUp(&b.spec)
		}
	}
	b.releaseMountPoints()
	if b.relay != nil {
		b.relay.Close()
	}
	for _, l := range b.listeners {
		l.Socket.Close()
	}
	if b.cgroups != nil {
		b.cgroups.Remove()
	}
}

func (b *process) attachTerminal(master int) (err error) {
	var streams [3]*os.File
	for i, isTerminal := range b.spec.Terminal {
		if isTerminal {
			streams[i] = b.command.Files[i]
		}
	}
	b.relay, err = terminal.New(master, streams, b.command.Clipboard)
	return err
}

func (b *process) Alert(text string) bool { return b.relay != nil && b.relay.Alert(text) }

func (b *process) EndAlert() {
	if b.relay != nil {
		b.relay.EndAlert()
	}
}

func (b *process) Interject(speak func()) {
	if b.relay == nil {
		speak()
		return
	}
	b.relay.Interject(speak)
}

func (b *process) Freezer() (thaw.Freezer, error) {
	if !b.spec.Alone || len(b.spec.Cgroups.Names) > 0 {
		return nil, errors.New("only a command that dies with its owner, and has no supervisor, can be frozen")
	}
	f, err := cgroup.NewFreezer(b.child.PID)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// privateWrites says where the supervisor's finds really are.
func (p *Plan) privateWrites(found []string) (all []PrivateWrite) {
	home := p.spec.HomeAt
	for _, at := range found {
		s := PrivateWrite{Path: at}
		inDeeperMount := len(p.spec.MountAt(at).Path) > len(home)
		if home != "" && policy.Within(at, home) && !inDeeperMount {
			s.Path = "~" + at[len(home):]
			if p.home != "" {
				s.Kept = p.home + at[len(home):]
			}
		}
		all = append(all, s)
	}
	return all
}
