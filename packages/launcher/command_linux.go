package launcher

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/launcher/internal/trust"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// runCommand runs one command to its end. free clears up, once the end is reported.
func (s *session) runCommand(ctx context.Context, c policy.Confinement, asked startup.Command, b *berth) (_ startup.Exit, free func()) {
	box, err := s.buildCommand(c, asked, b)
	if b.release(); err != nil {
		return notStarted(err), func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var lending sync.WaitGroup
	lending.Go(func() { s.lend(ctx, box) })
	for _, l := range box.Listeners() {
		if l.Mount != nil {
			lending.Go(func() { s.lendMount(ctx, l) })
		}
	}
	free = func() {
		cancel()
		lending.Wait()
		box.Close()
	}
	if err := box.Start(s.runner.filesFor(c)); err != nil {
		return notStarted(err), free
	}
	limited := ctx
	if c.Limits.Seconds > 0 {
		var stop context.CancelFunc
		limited, stop = context.WithTimeout(ctx, time.Duration(min(c.Limits.Seconds, 1<<32))*time.Second)
		defer stop()
	}
	defer context.AfterFunc(limited, box.Kill)()
	exit, err := box.Wait()
	s.noteStrays(exit)
	switch {
	case errors.Is(limited.Err(), context.DeadlineExceeded):
		return startup.Exit{Status: ExitTimeout, Reason: fmt.Sprintf("timed out after %d s", c.Limits.Seconds), Row: fmt.Sprintf("%s: at most %d seconds", c.Role, c.Limits.Seconds)}, free
	case err != nil:
		return notStarted(err), free
	case exit.OutOfMemory:
		return startup.Exit{Status: exit.Code, Reason: "out of memory", Row: fmt.Sprintf("%s: at most %d MB of memory", c.Role, c.Limits.MemoryMB)}, free
	default:
		return startup.Exit{Status: exit.Code}, free
	}
}

// buildCommand binds the confinement afresh, since earlier commands have changed the files.
func (s *session) buildCommand(c policy.Confinement, asked startup.Command, b *berth) (*sandbox.Sandbox, error) {
	host := s.report.appHost()
	host.Paths = s.Host.PathsFor(s.Chain).Remembering() // every folder that can be written has been marked by now
	plan, err := bindCommand(c, host)
	if err != nil {
		return nil, err
	}
	if unheld := plan.Unheld(); len(unheld) > 0 && !s.BestEffort {
		return nil, errors.New("this host cannot hold " + strings.Join(unheld, "; nor "))
	}
	command := sandbox.Command{Program: asked.Args[0], Args: asked.Args, Dir: asked.Dir, Files: b.inner, Env: s.appEnv(), Observe: s.observer()}
	held := s.shareHeld(plan)
	command.Amend = func(getenv func(string) string) []string {
		if c.Network.Listeners == nil || s.web.issuer.CA == "" {
			return heldEnv(held, getenv)
		}
		return append(heldEnv(held, getenv), trust.Env(getenv(sandbox.SessionEnv), getenv)...)
	}
	return plan.Build(command)
}

func notStarted(err error) startup.Exit {
	if e, ok := errors.AsType[*Error](explain(err)); ok {
		return startup.Exit{Status: e.Exit, Reason: e.Error()}
	}
	return startup.Exit{Status: ExitRefused, Reason: err.Error()}
}

// lend gives the net door a command's listeners at their first use, and retires
// them when ctx ends. If the door cannot take them, the command is not left waiting.
func (s *session) lend(ctx context.Context, box *sandbox.Sandbox) {
	listeners := slices.DeleteFunc(slices.Clone(box.Listeners()), func(l sandbox.Listener) bool { return l.Mount != nil })
	if len(listeners) == 0 {
		return
	}
	defer func() {
		for _, l := range listeners {
			l.Socket.Close()
		}
	}()
	if (&node{listeners: listeners, ctx: ctx, wanted: ctx}).awaitUse() != nil {
		return
	}
	door := s.byRole[listeners[0].Door]
	door.wake()
	select {
	case <-door.ready:
	case <-door.done:
		return
	case <-ctx.Done():
		return
	}
	for _, l := range listeners {
		retire, err := door.link.Lend(l.Face, l.Subject, l.Socket)
		if err != nil {
			s.record(audit.Entry{Role: policy.RoleLauncher, Subject: policy.RoleBash, Op: "connect", Resource: l.Door, Reason: err.Error()})
			return
		}
		defer retire()
	}
	select {
	case <-door.done:
	case <-ctx.Done():
	}
}
