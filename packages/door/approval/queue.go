package approval

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/unixsock"
)

const (
	socketName = "approve.sock"
	// MaxPending is how many questions may wait at once. Any more are denied.
	MaxPending  = 32
	callTimeout = 5 * time.Second
)

// Queue holds the questions of one session.
type Queue struct {
	notify func(Question)
	closed chan struct{}
	close  func() error

	mu        sync.Mutex
	lastID    int64
	waiting   map[int64]waiter
	recurring recurring
}

type waiter struct {
	question Question
	answer   chan<- bool
}

// Open starts a queue in a session's folder, which only the person may enter.
// notify, if not nil, is called with each new question once it can be answered.
func Open(sessionDir string, notify func(Question)) (*Queue, error) {
	queue := &Queue{notify: notify, closed: make(chan struct{}), waiting: map[int64]waiter{}}
	stop, err := unixsock.Serve(filepath.Join(sessionDir, socketName), 1024, func(req request) reply {
		return reply{Settled: queue.settle(req), Pending: queue.pending()}
	})
	if err != nil {
		return nil, err
	}
	queue.close = sync.OnceValue(func() error {
		close(queue.closed)
		return stop()
	})
	return queue, nil
}

// Close denies every open question and removes the socket.
func (queue *Queue) Close() error { return queue.close() }

// Ask waits for the person, and reports whether they said yes in time.
func (queue *Queue) Ask(ctx context.Context, q Question) bool {
	ctx, cancel := context.WithTimeout(ctx, q.Wait())
	defer cancel()
	answer := make(chan bool, 1)
	q, waits := queue.add(q.Clipped(), answer)
	if !waits {
		return <-answer
	}
	if queue.notify != nil {
		queue.notify(q)
	}
	select {
	case allow := <-answer:
		return allow
	case <-ctx.Done():
	case <-queue.closed:
	}
	// If an answer got there first, the person has been told that it counted.
	queue.settle(request{ID: q.ID})
	return <-answer
}

// add answers at once a question that is not to wait.
func (queue *Queue) add(q Question, answer chan<- bool) (_ Question, waits bool) {
	queue.mu.Lock()
	defer queue.mu.Unlock()
	allow, stands := queue.recurring.standing[q.identity()]
	if stands || len(queue.waiting) >= MaxPending || q.Recurring && !queue.recurring.admit(time.Now()) {
		answer <- allow
		return q, false
	}
	queue.lastID++
	q.ID = queue.lastID
	queue.waiting[q.ID] = waiter{q, answer}
	return q, true
}

func (queue *Queue) settle(req request) (found bool) {
	queue.mu.Lock()
	defer queue.mu.Unlock()
	w, found := queue.waiting[req.ID]
	if found {
		delete(queue.waiting, req.ID)
		if w.question.Recurring {
			queue.recurring.settle(w.question, req)
		}
		w.answer <- req.Allow
	}
	return found
}

func (queue *Queue) pending() []Question {
	queue.mu.Lock()
	defer queue.mu.Unlock()
	var questions []Question
	for _, w := range queue.waiting {
		questions = append(questions, w.question)
	}
	slices.SortFunc(questions, func(a, b Question) int { return cmp.Compare(a.ID, b.ID) })
	return questions
}
