package netdoor

import (
	"context"
	"io"
	"net/http"
	"sync"
)

// streamedBody is a caller's body that goes to the site as it comes. net/http's transport
// reads it from a goroutine of its own, and may go on after the site has answered,
// but nothing may read the caller's body once the handler has returned.
type streamedBody struct {
	ctx context.Context
	// over is closed when the transport has read it all, or has given up.
	over chan struct{}
	end  sync.Once

	mu   sync.Mutex
	from io.Reader
}

func newStreamedBody(ctx context.Context, from io.Reader) *streamedBody {
	return &streamedBody{ctx: ctx, from: from, over: make(chan struct{})}
}

func (s *streamedBody) Read(b []byte) (n int, err error) {
	s.mu.Lock()
	from := s.from
	if from != nil {
		n, err = from.Read(b)
	}
	s.mu.Unlock()
	if from == nil { // an error now would make the transport drop the site's answer
		<-s.ctx.Done()
		return 0, s.ctx.Err()
	} else if err != nil {
		_ = s.Close()
	}
	return n, err
}

func (s *streamedBody) Close() error {
	s.end.Do(func() { close(s.over) })
	return nil
}

// finish takes the rest of the body, given the site's status or 0. A site that has
// accepted gets it, and one that has refused has no use for it.
func (s *streamedBody) finish(status int) {
	if status >= http.StatusOK && status < http.StatusMultipleChoices {
		select {
		case <-s.over:
		case <-s.ctx.Done():
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = io.Copy(io.Discard, s.from) // the caller may read no answer before it has sent all
	select {
	case <-s.over:
		s.from = http.NoBody
	default:
		s.from = nil
	}
}
