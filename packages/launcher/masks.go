package launcher

import (
	"fmt"
	"slices"
	"time"

	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// watchMasks stops the session when the host takes a mount from under it.
func (s *session) watchMasks() (stop func()) {
	points := slices.DeleteFunc(slices.Concat(s.masks, s.box.MountPoints), func(c sandbox.MountPoint) bool {
		return slices.ContainsFunc(s.report.nodes, func(n *nodePlan) bool { return slices.Contains(n.Replaceable, c.Path) })
	})
	return sandbox.WatchMountPoints(points, func(c sandbox.MountPoint) (goOn bool) {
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
	ok, hint = s.Lifted(path)
	if !ok {
		return false, hint
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shown[path] = time.Now()
	return true, ""
}
