package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/attempt"
)

// grace is how long a command has to end after its time is up.
const grace = 3 * time.Second

// Run runs a launch to its end. If it returns an error and no session, the
// command never started.
func Run(l Launch) (Result, error) {
	if runtime.GOOS != "linux" {
		return Result{}, &Error{Exit: ExitRefused, Err: sandbox.ErrUnsupported, Hint: "run it in a Linux virtual machine or in WSL 2; the policy verbs and twins work here"}
	}
	// With this a write to a closed stderr fails, where SIGPIPE would end the launcher
	// before its log is closed. Unlike an ignored signal, the command does not inherit it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	app := sandbox.Command{Program: l.Command[0], Args: l.Command, Files: l.Streams, Clipboard: l.Clipboard}
	if l.Learn {
		app.Observe = func([]attempt.Attempt) {} // for the mode; the session puts in its own
	}
	first, cause := chooseMode(l.Chain, &l.Host, app)
	defer first.Close()
	app.Init = first
	report, err := l.check(cause)
	if err != nil {
		return Result{}, withStatus(err)
	}
	s := newSession(l, report)
	defer signal.Stop(s.signals) // only after close, which no signal but SIGKILL cuts short
	defer s.close()
	if err := s.prepare(app); err != nil {
		return Result{}, withStatus(err)
	}
	result, err := s.run()
	return result, withStatus(err)
}

// check binds the chain, and refuses what may not run.
func (l Launch) check(cause string) (*Report, error) {
	if err := os.MkdirAll(string(l.Host.State), 0o700); err != nil {
		return nil, StateError(fmt.Errorf("make SHarness's state folder: %w", err))
	}
	report, err := bind(l.Chain, l.Host, cause, true)
	if err != nil {
		return nil, err
	}
	if err := l.checkHeld(report); err != nil {
		return nil, err
	}
	if err := l.checkIdentities(report); err != nil {
		return nil, err
	}
	return report, l.checkInputs()
}

func (l Launch) checkHeld(r *Report) error {
	if r.host.View != nil && r.Mode == ModeBare { // even at best effort, the real folder is not what was asked for
		return errReviewNeedsNamespaces(errors.New(cmp.Or(r.Cause, "namespaces are turned off")))
	}
	if len(r.Unheld) == 0 || l.BestEffort {
		return nil
	}
	hint := "--best-effort runs the command without that"
	if r.Mode == ModeBare {
		hint += "; `sharness-ai doctor` says how to allow namespaces"
	}
	return &Error{Exit: ExitRefused, Err: errors.New("this host cannot hold " + strings.Join(r.Unheld, "; nor ")), Hint: hint}
}

// prepare does all that comes before the command, in order.
func (s *session) prepare(app sandbox.Command) error {
	if err := s.prepareHooks(); err != nil {
		return err
	}
	if err := s.guardWorkspace(); err != nil {
		return err
	}
	for _, sig := range forwarded {
		if !signal.Ignored(sig) { // one that the caller ignores, as nohup does, stays ignored
			signal.Notify(s.signals, sig)
		}
	}
	// The identities and the log are made while the kernel builds the sandbox.
	opened, own, all := make(chan error, 1), s.report.everyone().Writable(), s.report.writable()
	go func() { opened <- s.open(own, all) }()
	err := explain(s.buildApp(app))
	if err := cmp.Or(<-opened, err); err != nil {
		return err
	}
	return s.startDoors()
}

func (s *session) run() (Result, error) {
	if s.Ready != nil {
		s.Ready(s.report)
	}
	s.started = true
	defer s.Host.Workspace.Watch(s.halt)()
	if s.Outside != nil {
		return s.serveOutside()
	}
	defer s.watchMasks()()
	if id, ok := s.identities[policy.RoleApp]; ok {
		s.appFiles["ca.pem"], s.appFiles["cert.pem"], s.appFiles["key.pem"] = []byte(id.CA), []byte(id.Cert), []byte(id.Key)
	}
	if err := s.box.Start(s.appFiles); err != nil {
		s.started = !errors.As(err, new(*sandbox.ExecError))
		return Result{}, cmp.Or(s.failure(), explain(err))
	}
	defer s.prune()()
	result, err := s.wait(s.mechanisms.Processes[0].Limits.Seconds)
	s.exit = result.Exit
	s.stopDoors()
	s.mu.Lock()
	defer s.mu.Unlock()
	result.Session, result.Refused, result.Shown = s.name, s.refused, slices.Sorted(maps.Keys(s.shown))
	result.Tokens, result.KeptBack = s.tokens.Load(), s.keptBack.Load()
	result.Attempts, result.PrivateWrites = s.attempts.All(), s.privateWrites
	return result, errors.Join(err, s.failure())
}

func (s *session) wait(seconds int64) (Result, error) {
	var timedOut atomic.Bool
	var deadline, kill <-chan time.Time
	if seconds > 0 {
		const century = 100 * 365 * 24 * 3600 // more would overflow a duration
		deadline = time.After(time.Duration(min(seconds, century)) * time.Second)
	}
	ended := make(chan struct{})
	defer close(ended)
	go func() {
		for {
			select {
			case sig := <-s.signals:
				s.box.Signal(sig.(syscall.Signal))
			case <-deadline:
				timedOut.Store(true)
				s.box.Signal(syscall.SIGTERM)
				kill = time.After(grace)
			case <-kill:
				s.box.Kill()
			case <-ended:
				return
			}
		}
	}()
	exit, err := s.box.Wait()
	result := Result{Exit: exit.Code, OutOfMemory: exit.OutOfMemory, TimedOut: timedOut.Load()}
	s.addExit(exit)
	if result.TimedOut {
		result.Exit = ExitTimeout
	} else if exit.Unsupervised && s.failure() == nil {
		s.tell("the command was stopped, because something outside ended the process that supervised it")
	}
	return result, err
}

// explain gives the sandbox's errors their status and next step.
func explain(err error) error {
	e, isExec := errors.AsType[*sandbox.ExecError](err)
	switch {
	case isExec && errors.Is(err, fs.ErrNotExist):
		return &Error{
			Exit: ExitNotFound, Err: fmt.Errorf("%q was not found in the sandbox", e.Program),
			Hint: "if it exists outside, then it or its interpreter lies outside the grants; `sharness-ai why PATH` tells",
		}
	case isExec && errors.Is(err, fs.ErrPermission):
		return &Error{Exit: ExitNotExecutable, Err: err, Hint: "it needs its execute bit, and an exec row for it and for its interpreter"}
	case isExec:
		return &Error{Exit: ExitNotExecutable, Err: err}
	case errors.Is(err, sandbox.ErrNoNamespaces):
		return &Error{Exit: ExitRefused, Err: err, Hint: "`sharness-ai doctor` says how to allow them"}
	}
	return err
}
