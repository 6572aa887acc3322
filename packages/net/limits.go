package netdoor

import (
	"context"
	"fmt"
	"io"
	"net/http"
)

// These bound the memory of what the door reads. In HTTP/2 a peer may send a whole
// window before anyone reads it, and net/http's own is 4 MiB for each reply.
const (
	// maxRead is the most connections whose requests the door reads, and the most such requests at once.
	maxRead = 1024
	// maxStreams bounds the requests at once on one HTTP/2 connection.
	maxStreams = 100
	// A download goes no faster than a window for each round trip, so maxWide replies
	// at a time have the wide one.
	maxWide      = 8
	wideWindow   = 2 << 20
	narrowWindow = 64 << 10
	frameSize    = 16 << 10
	// gcPercent is how much garbage may join the buffers in use. With Go's own 100 it doubles them.
	gcPercent = 40
)

// slots has one element for each thing in use.
type slots chan struct{}

func (s slots) take() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s slots) free() { <-s }

func (s slots) refusal(things string) *refusal {
	return &refusal{status: http.StatusServiceUnavailable, reason: fmt.Sprintf("%d %s are open", cap(s), things)}
}

// reply is a server's body, which ends its request when it is closed.
type reply struct {
	io.ReadCloser
	cancel context.CancelFunc
}

// Close ends the request first. In HTTP/2 the body's own Close waits for the upload
// to stop, and that waits in a Read of a client which has its answer and sends no more.
func (r *reply) Close() error {
	r.cancel()
	return r.ReadCloser.Close()
}
