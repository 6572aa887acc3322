package launcher

import (
	"slices"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/attempt"
)

// maxPrivateWrites bounds what a session's sandboxes report together.
const maxPrivateWrites = 100

// observed gathers what the session's sandboxes saw, as each one ends.
type observed struct {
	mu            sync.Mutex
	attempts      attempt.List
	privateWrites []sandbox.Stray
}

func (o *observed) addAttempts(more []attempt.Attempt) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, a := range more {
		o.attempts.Add(a)
	}
}

func (o *observed) addExit(exit sandbox.Exit) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, write := range exit.Strays {
		if len(o.privateWrites) < maxPrivateWrites && !slices.Contains(o.privateWrites, write) {
			o.privateWrites = append(o.privateWrites, write)
		}
	}
}

func (o *observed) all() ([]attempt.Attempt, []sandbox.Stray) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.attempts.All(), o.privateWrites
}
