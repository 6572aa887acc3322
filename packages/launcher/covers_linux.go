package launcher

import (
	"errors"
	"fmt"
	"slices"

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
	return sandbox.WatchCovers(covers, func(c sandbox.Cover) {
		err := &Error{
			Exit: ExitRefused, Err: fmt.Errorf("the command was stopped, because the hidden %q was replaced, which lifts its mask", c.Path),
			Hint: "start it again; a file in a hidden folder can be replaced at any time",
		}
		if !c.Hides {
			err.Err = fmt.Errorf("the command was stopped, because its mount point %q was moved or removed from the home that it shares", c.Path)
			err.Hint = "start it again"
		}
		s.halt(err)
	})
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
