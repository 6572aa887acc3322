package launcher

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// watchCovers stops the session when the host takes a mount from under it.
func (s *session) watchCovers() (stop func()) {
	covers := slices.Concat(s.covers, s.box.Covers())
	// Every program that uses a database removes and remakes its journals.
	covers = slices.DeleteFunc(covers, func(c sandbox.Cover) bool {
		return slices.ContainsFunc(s.report.nodes, func(n *nodePlan) bool {
			return n.door.Vocabulary() == "db" && n.door.Root != "" && slices.Contains(policy.SQLiteCompanions(n.door.Root), c.Path)
		})
	})
	return sandbox.WatchCovers(covers, func(c sandbox.Cover) (goOn bool) {
		what, hint := "its mount point %q was moved or removed from the home that it shares", "start it again"
		if c.Hides {
			what = "the hidden %q was replaced, which lifts its mask"
		}
		if c.Hides && s.Lifted != nil {
			goOn, hint = s.mayShow(c.Path)
		}
		if !goOn {
			s.halt(&Error{Exit: ExitRefused, Err: fmt.Errorf("the command was stopped, because "+what, c.Path), Hint: hint})
		}
		return goOn
	})
}

// mayShow asks about a lifted mask, but not at every event of a busy build.
func (s *session) mayShow(path string) (ok bool, hint string) {
	s.mu.Lock()
	judged := s.shown[path]
	s.mu.Unlock()
	if time.Since(judged) < time.Second {
		return true, ""
	}
	if ok, hint = s.Lifted(path); !ok {
		return false, hint
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shown == nil {
		s.shown = map[string]time.Time{}
	}
	s.shown[path] = time.Now()
	return true, ""
}

func (s *session) shownPaths() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.shown))
}

// build builds the app's sandbox, with a spare home while a session in the other mode has its own.
func (s *session) build() error {
	s.covers = nil
	for _, plan := range s.report.everyone() {
		s.covers = append(s.covers, plan.Covers()...)
	}
	err := s.buildApp()
	if !errors.Is(err, sandbox.ErrHomeInUse) {
		return err
	}
	report, host := *s.report, s.report.appHost()
	host.SpareHome = true
	app, failure := sandbox.Bind(s.mechanisms.Processes[0], host)
	if failure != nil {
		return failure
	}
	report.app, report.Warnings = app, append(slices.Clip(report.Warnings), err.Error()+", so this one has a spare home, without its sign-ins")
	s.report = &report
	return s.buildApp()
}
