package launcher

import (
	"sync"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
)

// notices counts the requests that wait, so that the last one takes down the alert.
type notices struct {
	mu      sync.Mutex
	waiting int
}

func (s *session) tell(message string) {
	if s.Tell != nil {
		s.Tell(message)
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
		if n.waiting--; n.waiting == 0 {
			s.box.EndAlert()
		}
	}
}
