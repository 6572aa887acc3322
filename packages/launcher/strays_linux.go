package launcher

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// maxStrays bounds what a session's sandboxes report together.
const maxStrays = 100

// noteStrays takes what one sandbox wrote in its private folders, and returns all so far.
func (s *session) noteStrays(exit sandbox.Exit) []Stray {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, stray := range exit.Strays {
		if len(s.strays) < maxStrays && !slices.Contains(s.strays, Stray(stray)) {
			s.strays = append(s.strays, Stray(stray))
		}
	}
	return slices.Clone(s.strays)
}
