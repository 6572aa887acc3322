package netdoor

import (
	"context"
	"io"
	"net/http"
	"sync"
)

// passing is a caller's body that goes to the site as it comes. net/http's transport
// reads it from a goroutine of its own, and may go on after the site has answered,
// but nothing may read the caller's body once the handler has returned.
type passing struct {
	ctx context.Context
	// over is closed when the transport has read it all, or has given up.
	over chan struct{}
	end  sync.Once

	mu   sync.Mutex
	from io.Reader
}

func newPassing(ctx context.Context, from io.Reader) *passing {
	return &passing{ctx: ctx, from: from, over: make(chan struct{})}
}

func (p *passing) Read(b []byte) (n int, err error) {
	p.mu.Lock()
	from := p.from
	if from != nil {
		n, err = from.Read(b)
	}
	p.mu.Unlock()
	if from == nil { // an error now would make the transport drop the site's answer
		<-p.ctx.Done()
		return 0, p.ctx.Err()
	} else if err != nil {
		_ = p.Close()
	}
	return n, err
}

func (p *passing) Close() error {
	p.end.Do(func() { close(p.over) })
	return nil
}

// finish takes the rest of the body, given the site's status or 0. A site that has
// accepted gets it, and one that has refused has no use for it.
func (p *passing) finish(status int) {
	if status >= http.StatusOK && status < http.StatusMultipleChoices {
		select {
		case <-p.over:
		case <-p.ctx.Done():
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	_, _ = io.Copy(io.Discard, p.from) // the caller may read no answer before it has sent all
	select {
	case <-p.over:
		p.from = http.NoBody
	default:
		p.from = nil
	}
}
