package launcher

import (
	"sync"
	"sync/atomic"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// notices counts the requests that wait, so that the last one takes down the alert.
type notices struct {
	// box is the app's sandbox, once it is built. Lines are also told while it is being built.
	box atomic.Pointer[sandbox.Sandbox]

	mu      sync.Mutex
	waiting int
}

func (s *session) tell(message string) {
	switch box := s.notices.box.Load(); {
	case s.Tell == nil:
	case box == nil:
		s.Tell(message)
	default:
		box.Interject(func() { s.Tell(message) })
	}
}

// announce tells the person of a question: in a line, or beside the screen while
// the app is drawing on that.
func (s *session) announce(q approval.Question) {
	if !s.box.Alert("sharness-ai approve: " + q.String()) {
		s.tell("waiting for `sharness-ai approve` in another terminal: " + q.String())
	}
}

// asking notes that a request waits, until done is called.
func (s *session) asking() (done func()) {
	n := &s.notices
	n.mu.Lock()
	defer n.mu.Unlock()
	n.waiting++
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.waiting--
		if n.waiting == 0 {
			s.box.EndAlert()
		}
	}
}
