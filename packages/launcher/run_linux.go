package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/launcher/internal/watch"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// grace is how long a command has to end after its time is up.
const grace = 3 * time.Second

// Run runs a launch to its end. If it returns an error and no session, the
// command never started.
func Run(l Launch) (result Result, err error) {
	// With this a write to a closed stderr fails, where SIGPIPE would end the launcher
	// before its log is closed. Unlike an ignored signal, the command does not inherit it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if err := os.MkdirAll(string(l.Host.State), 0o700); err != nil {
		return Result{}, StateError(fmt.Errorf("make SHarness's state folder: %w", err))
	}
	l.Host.view = viewFor(mechanisms(l.Chain))
	report, err := bind(l.Chain, l.Host)
	if err != nil {
		return Result{}, err
	}
	if err := l.checkHeld(report); err != nil {
		return Result{}, err
	}
	if err := l.checkIdentities(report); err != nil {
		return Result{}, err
	}
	if err := l.checkInputs(); err != nil {
		return Result{}, err
	}
	s := newSession(l, report)
	defer func() {
		s.close()
		result.Review, result.Work = s.closeReview(), s.outcome
	}()
	if err := s.takeSecrets(); err != nil {
		return Result{}, err
	}
	if err := s.checkpoint(); err != nil {
		return Result{}, err
	}
	if err := s.guardDatabase(); err != nil {
		return Result{}, err
	}
	if err := s.openReview(); err != nil {
		return Result{}, err
	}
	return s.run()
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

func (s *session) buildApp() (err error) {
	held := s.shareHeld(s.report.app)
	amend := func(getenv func(string) string) []string { return append(s.trustEnv(getenv), heldEnv(held, getenv)...) }
	s.box, err = s.report.app.Build(sandbox.Command{
		Program: s.Command[0], Args: s.Command, Files: s.Streams,
		Env: s.appEnv(), Amend: amend, Observe: s.observer(), Clipboard: s.Clipboard,
	})
	return err
}

// buildBare binds the chain again, since less can be held without namespaces.
func (s *session) buildBare(cause error) error {
	report, err := bindBare(s.Chain, s.Host, cause)
	if err == nil {
		err = s.checkHeld(report)
	}
	if err != nil {
		return err
	}
	s.report = report
	return s.build()
}

func (s *session) run() (Result, error) {
	// The session is prepared while the kernel builds the sandbox.
	app := s.mechanisms.Processes[0]
	signals := make(chan os.Signal, 16)
	defer signal.Stop(signals)
	var watched watch.Snapshot
	prepared := make(chan error, 1)
	go func() {
		catch(signals)
		watched = watch.Take(s.Host.PathsFor(s.Chain), app.Watch)
		prepared <- s.open()
	}()
	err := s.build()
	if failure := <-prepared; failure != nil {
		return Result{}, failure
	}
	if errors.Is(err, sandbox.ErrNoFUSE) {
		err = s.buildUnserved()
	}
	if errors.Is(err, sandbox.ErrNoNamespaces) {
		err = s.buildBare(err)
	}
	if err != nil {
		return Result{}, explain(err)
	}
	s.companions.Steady(false)
	if err := s.startDoors(); err != nil {
		return Result{}, err
	}
	s.companions.Steady(true)
	if s.Ready != nil {
		s.report.Gaps = s.gaps
		s.Ready(s.report)
	}
	defer s.watchWork()()
	if s.Outside != nil {
		return s.serveOutside(signals)
	}
	defer s.watchCovers()()
	if err := s.box.Start(s.withTrust(s.appFiles())); err != nil {
		s.started = !errors.As(err, new(*sandbox.ExecError))
		return Result{}, cmp.Or(s.failure(), explain(err))
	}
	defer s.prune()()
	result, err := s.wait(signals, app.Limits.Seconds)
	s.exit = result.Exit
	s.stopDoors()
	result.Shown = s.shownPaths()
	result.Session, result.Refused, result.Changed = s.name, s.refusals(), watched.Changed()
	result.Tokens, result.KeptBack, result.Attempts = s.tokens.Load(), s.keptBack.Load(), s.attempts.all()
	return result, errors.Join(err, s.failure())
}

// catch takes the signals that are passed on. One that the caller ignores, as
// nohup does, stays ignored.
func catch(signals chan<- os.Signal) {
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGTSTP} {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
}

func (s *session) wait(signals <-chan os.Signal, seconds int64) (Result, error) {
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
			case sig := <-signals:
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
	result := Result{Exit: exit.Code, OutOfMemory: exit.OutOfMemory, TimedOut: timedOut.Load(), Strays: s.noteStrays(exit)}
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

func mechanisms(c chain.Chain) *policy.Mechanisms { return chain.Body[*policy.Mechanisms](c) }
