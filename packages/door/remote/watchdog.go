package remote

import (
	"context"
	"errors"
	"sync"
	"time"
)

// heartbeat is how often a node is asked whether it is alive, while a call is open.
const heartbeat = time.Second

var errSilent = errors.New("it has stopped answering")

// watchdog ends the open calls to a node that has gone silent, whether its link drops
// packets or its process is stopped. Neither gives the connection an error.
type watchdog struct {
	ask func() (alive bool)

	mu      sync.Mutex
	open    map[context.Context]context.CancelCauseFunc
	running bool
}

// begin returns the context of one call, which lasts until done.
func (w *watchdog) begin(parent context.Context) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(parent)
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.running {
		w.running, w.open = true, map[context.Context]context.CancelCauseFunc{}
		go w.run()
	}
	w.open[ctx] = cancel
	return ctx, func() {
		cancel(nil)
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.open, ctx)
	}
}

func (w *watchdog) run() {
	for {
		time.Sleep(heartbeat)
		// A call that starts later may find the node back, so this question does not decide it.
		waiting := w.waiting()
		if waiting == nil {
			return
		} else if !w.ask() {
			for _, cancel := range waiting {
				cancel(errSilent)
			}
		}
	}
}

func (w *watchdog) waiting() (calls []context.CancelCauseFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, cancel := range w.open {
		calls = append(calls, cancel)
	}
	w.running = calls != nil
	return calls
}
