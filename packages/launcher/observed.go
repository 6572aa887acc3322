package launcher

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/attempt"
)

// maxPrivateWrites bounds what a session's sandboxes report together.
const maxPrivateWrites = 100

func (s *session) addAttempts(more []attempt.Attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range more {
		s.attempts.Add(a)
	}
}

func (s *session) addExit(exit sandbox.Exit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, write := range exit.PrivateWrites {
		if len(s.privateWrites) < maxPrivateWrites && !slices.Contains(s.privateWrites, write) {
			s.privateWrites = append(s.privateWrites, write)
		}
	}
}
