package launcher

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// startDoors starts and checks the kms, and each node that is not bundled. A
// bundled one waits for its first use.
func (s *session) startDoors() error {
	s.notices.box.Store(s.box)
	var first, last []*node // a node may call another as it starts
	s.byRole = map[string]*node{}
	for _, plan := range s.report.nodes {
		n := s.newNode(plan)
		if s.byRole[n.door.Role()] = n; n.eager() && n.door.Role() != policy.RoleKMS && !n.door.IsRemote() {
			last = append(last, n)
		} else {
			first = append(first, n)
		}
	}
	for _, n := range append(first, last...) {
		if n.eager() {
			if err := n.start(); err != nil {
				n.close()
				if own, ok := errors.AsType[*Error](err); ok {
					return own
				}
				return fmt.Errorf("%s is refused: %w", n.door.Name, err)
			}
		}
		s.nodes = append(s.nodes, n)
		go n.live()
	}
	return nil
}

func (n *node) eager() bool {
	if n.session.StartDoors || n.door.IsRemote() {
		return true
	}
	if n.door.Vocabulary() == "db" { // it checks its rows against the tables, and takes hold of its files
		return true
	}
	// Only the node can tell whether it can hold a schema, and that must be known now.
	if slices.ContainsFunc(n.door.Rows, isRecording) { // and whether a recording can be used
		return true
	}
	if slices.ContainsFunc(n.door.Rows, func(r policy.Row) bool { return r.Op == policy.OpUse }) { // or a condition on a tool
		return true
	}
	return n.door.Role() == policy.RoleKMS || n.program != sandbox.Self || slices.ContainsFunc(n.door.Rows, func(r policy.Row) bool { return r.Where != nil && r.Where.Schema != nil })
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
