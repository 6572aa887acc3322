package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// runCommand runs one command to its end. free clears up, once the end is reported.
func (n *node) runCommand(ctx context.Context, c policy.Confinement, asked startup.Command, pipes *commandPipes) (_ startup.Exit, free func()) {
	box, files, err := n.session.buildCommand(c, asked, pipes.inner[:])
	closeAll(pipes.inner[:]) // the sandbox has copies
	if err != nil {
		return notStarted(err), func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var lending sync.WaitGroup
	var sockets []sandbox.Listener
	for _, l := range box.Listeners {
		if l.Mount == nil {
			sockets = append(sockets, l)
		} else {
			lending.Go(func() { n.lend(ctx, l) })
		}
	}
	if sockets != nil {
		lending.Go(func() { n.lend(ctx, sockets...) })
	}
	free = func() {
		cancel()
		lending.Wait()
		box.Close()
	}
	if err := box.Start(files); err != nil {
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
	n.session.addExit(exit)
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

// buildCommand binds the confinement afresh and checks it again, since earlier commands have changed the files.
func (s *session) buildCommand(c policy.Confinement, asked startup.Command, streams []*os.File) (*sandbox.Sandbox, map[string][]byte, error) {
	host := s.report.appHost
	host.Paths = s.Host.PathsFor(s.Chain).Remembering() // every folder that can be written has been marked by now
	host.Planned = nil
	plan, err := bindCommand(c, host)
	if err != nil {
		return nil, nil, err
	}
	if unheld := plan.Unheld(); len(unheld) > 0 && !s.BestEffort {
		return nil, nil, errors.New("this host cannot hold " + strings.Join(unheld, "; nor "))
	}
	return s.build(plan, c, sandbox.Command{Program: asked.Args[0], Args: asked.Args, Dir: asked.Dir, Files: streams})
}

func notStarted(err error) startup.Exit {
	if e, ok := errors.AsType[*Error](explain(err)); ok {
		return startup.Exit{Status: e.Exit, Reason: e.Error()}
	}
	return startup.Exit{Status: ExitRefused, Reason: err.Error()}
}

// lend gives a door one mount of a command, or all of its sockets, at their first use. It
// retires sockets when ctx ends. If the door cannot take them, the command is not left waiting.
func (n *node) lend(ctx context.Context, listeners ...sandbox.Listener) {
	for _, l := range listeners {
		defer l.Socket.Close()
	}
	door := n.session.servedBy(listeners[0])
	if door == nil || awaitUse(ctx, listeners...) != nil || ctx.Err() != nil || door.awaitReady(ctx) != nil {
		return
	}
	refused := audit.Entry{Role: policy.RoleLauncher, Subject: n.Door.Role()}
	if l := listeners[0]; l.Mount != nil {
		if err := door.give(l); err != nil {
			refused.Op, refused.Resource, refused.Reason = "mount", l.Mount.Path, err.Error()
			n.session.record(refused)
		}
		return
	}
	for _, l := range listeners {
		retire, err := door.link.Lend(l.Face, l.Subject, l.Socket)
		if err != nil {
			refused.Op, refused.Resource, refused.Reason = "connect", l.Door, err.Error()
			n.session.record(refused)
			return
		}
		defer retire()
	}
	select {
	case <-door.done:
	case <-ctx.Done():
	}
}
