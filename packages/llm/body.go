package llm

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

const (
	maxRequest = 64 << 20
	// maxHeld is the bytes of the bodies that are in memory at once. A larger body is there alone.
	maxHeld = 32 << 20
	// maxRequests are under way at most, and their bodies have maxWaiting bytes left to send.
	maxRequests = 256
	maxWaiting  = 1 << 30
	// firstRead is how much is read of a body of unstated length before it waits for room.
	firstRead = 64 << 10
)

var (
	errTooLarge = wire.Reject(http.StatusRequestEntityTooLarge, "the body is larger than the %d bytes that the llm door takes", maxRequest)
	errCutShort = wire.Reject(http.StatusBadRequest, "the body was cut short, too large, or came too slowly")
	errBusy     = wire.Reject(http.StatusServiceUnavailable, "the llm door takes %d requests at once, with %d bytes yet to send", maxRequests, maxWaiting)
)

// bodyBudget bounds the door's memory. A body takes room from before it is read until the
// target has it, so a long reply keeps no other request waiting.
type bodyBudget struct {
	held              *semaphore.Weighted
	requests, waiting atomic.Int64
}

// body is a request's body, with the room that it takes. Reading it to its end gives the room back.
type body struct {
	room *bodyBudget

	mu            sync.Mutex // the target's transport reads from a goroutine of its own
	text          []byte
	held, waiting int64
}

// read waits for room, and reads a body of a length that is -1 if unstated. The caller
// must call leave, whatever the error.
func (b *body) read(ctx context.Context, from io.Reader, length int64, setDeadline func(time.Time) error) error {
	paced := func(read func() error) error {
		_ = setDeadline(time.Now().Add(clientTimeout))
		if read() != nil {
			return errCutShort
		}
		_ = setDeadline(time.Time{})
		return nil
	}
	if b.room.requests.Add(1) > maxRequests {
		return errBusy
	} else if length > maxRequest {
		return errTooLarge
	} else if length >= 0 {
		if err := b.take(ctx, length, length); err != nil {
			return err
		}
		b.text = make([]byte, length)
		return paced(func() error {
			_, err := io.ReadFull(from, b.text)
			return err
		})
	}
	readUpTo := func(most int64) error {
		return paced(func() (err error) {
			b.text, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(b.text), from), most+1))
			return err
		})
	}
	if err := readUpTo(firstRead); err != nil || len(b.text) <= firstRead {
		return err
	} else if err := b.take(ctx, maxHeld, firstRead); err != nil {
		return err
	} else if err := readUpTo(maxRequest); err != nil {
		return err
	} else if len(b.text) > maxRequest {
		return errTooLarge
	}
	spare := max(b.held-int64(len(b.text)), 0)
	b.room.held.Release(spare)
	b.held -= spare
	return nil
}

func (b *body) take(ctx context.Context, most, stated int64) error {
	b.waiting = stated
	if b.room.waiting.Add(stated) > maxWaiting {
		return errBusy
	}
	most = min(most, maxHeld)
	if err := b.room.held.Acquire(ctx, most); err != nil {
		return err
	}
	b.held = most
	return nil
}

func (b *body) Read(p []byte) (int, error) {
	b.mu.Lock()
	n := copy(p, b.text)
	b.text = b.text[n:]
	sent := len(b.text) == 0
	b.mu.Unlock()
	if sent {
		b.free()
		return n, io.EOF
	}
	return n, nil
}

func (b *body) free() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.room.held.Release(b.held)
	b.room.waiting.Add(-b.waiting)
	b.text, b.held, b.waiting = nil, 0, 0
}

// leave ends the request.
func (b *body) leave() {
	b.free()
	b.room.requests.Add(-1)
}
