package launcher

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// startDoors starts and checks each node that must be up before the app. The others wait for their first use.
func (s *session) startDoors() error {
	s.notices.box.Store(s.box)
	var first, last []*node // a node may call another as it starts
	s.byRole = map[string]*node{}
	for _, plan := range s.report.nodes {
		n := s.newNode(plan)
		s.byRole[n.Door.Role()] = n
		if n.eager() && n.Start != hook.First && !n.Door.IsRemote() {
			last = append(last, n)
		} else {
			first = append(first, n)
		}
	}
	for _, l := range s.box.Listeners {
		if n := s.servedBy(l); n != nil {
			n.listeners = append(n.listeners, l)
		}
	}
	for _, n := range append(first, last...) {
		if n.eager() {
			if err := n.start(); err != nil {
				n.close()
				if errors.As(err, new(*policy.Refusal)) {
					return err
				}
				return fmt.Errorf("%s is refused: %w", n.Door.Name, err)
			}
		}
		s.nodes = append(s.nodes, n)
		go n.live()
	}
	return nil
}

func (n *node) eager() bool { return n.session.StartDoors || n.startsEarly() }

// servedBy returns the node that a listener is for, or nil.
func (s *session) servedBy(l sandbox.Listener) *node {
	if i := slices.IndexFunc(s.report.nodes, func(n *nodePlan) bool { return n.Mounts != nil }); l.Mount != nil && i >= 0 {
		return s.byRole[s.report.nodes[i].Door.Role()]
	}
	return s.byRole[l.Door]
}

// stopDoors returns when every node's last audit line is in the log.
func (s *session) stopDoors() {
	for _, n := range s.nodes {
		n.stop()
	}
	for _, n := range s.nodes {
		<-n.done
	}
	s.runner.stop()
}
