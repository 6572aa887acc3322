package netdoor

import (
	"bufio"
	"errors"
	"io"
	"math"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
)

const (
	// drainTime is how long one direction may go on after the other has broken.
	drainTime = 2 * time.Second
	// responseBuffer is small, since each plain HTTP connection keeps one while it is idle.
	responseBuffer = 16 << 10
	bodyBuffer     = 64 << 10
)

// link joins a client to a server. What the server sends flows from the start,
// unaltered; what the client sends, only as the methods say. They are for one
// goroutine, whose last call is tunnel, finish or detach.
type link struct {
	client, server *stream.Conn
	// sentEarly counts the client's unread bytes that the server already has.
	sentEarly int
	// One request at a time is unanswered. statuses is closed once responses can
	// no longer be told apart.
	requests chan *http.Request
	statuses chan int
	waiting  bool
	status   int // of the last response; 200 before the first request

	detached atomic.Bool
	ended    bool          // the client has been told that the server ended; set before done is closed
	done     chan struct{} // closed when the server's direction has ended
}

// openLink starts passing the server's bytes to the client. The link owns server.
func openLink(client, server *stream.Conn) *link {
	l := &link{
		client: client, server: server, done: make(chan struct{}),
		requests: make(chan *http.Request, 1), statuses: make(chan int, 1), status: http.StatusOK,
	}
	go l.copyBack()
	return l
}

// sendEarly passes on the client's unread bytes while they could still be the start
// of several protocols, so that a client which now waits for a reply gets it.
func (l *link) sendEarly(unread []byte) error {
	_, err := l.server.Write(unread[l.sentEarly:])
	l.sentEarly = len(unread)
	return err
}

// tunnel passes on the rest of what the client sends, and finishes.
func (l *link) tunnel() {
	l.client.Discard(l.sentEarly)
	l.finish(stream.Copy(l.server, l.client))
}

// send passes on a request once the one before is answered. If the request offers an
// upgrade, send waits for the response, and reports whether the server switched.
func (l *link) send(r *plainRequest) (switched bool, err error) {
	l.lastStatus()
	select {
	case l.requests <- &http.Request{Method: r.Method}:
	default: // followResponses has returned
	}
	_, err = l.server.Write(r.head[l.sentEarly:])
	l.sentEarly, l.waiting = 0, true
	if err == nil {
		err = r.writeBody(l.server)
	}
	return err == nil && r.upgrade && l.lastStatus() == http.StatusSwitchingProtocols, err
}

// lastStatus waits for the whole response to the last request. It is 0 if none comes.
func (l *link) lastStatus() int {
	if l.waiting {
		l.status, l.waiting = <-l.statuses, false
	}
	return l.status
}

// finish tells the server that the client has ended, or failed with err, and
// waits for the server to end too.
func (l *link) finish(err error) {
	l.server.CloseWrite()
	if err != nil {
		// A server may answer, and close, before it has read everything.
		defer time.AfterFunc(drainTime, l.server.Reset).Stop()
	}
	<-l.done
	l.server.Close()
}

// detach closes the server once it has answered, and leaves the client open. It
// reports whether the client is between responses, so that it can be sent another.
func (l *link) detach() bool {
	between := l.lastStatus() != 0
	l.detached.Store(true)
	l.server.Close()
	select {
	case <-l.done:
	case <-time.After(drainTime): // the client is not reading
		l.client.Reset()
		<-l.done
	}
	return between && !l.ended
}

// copyBack is the server's direction.
func (l *link) copyBack() {
	defer close(l.done)
	err := l.followResponses()
	close(l.statuses)
	if err == nil {
		err = stream.Copy(l.client, l.server)
	}
	if l.detached.Load() {
		return
	}
	l.ended = true
	if err == nil || errors.Is(err, io.EOF) {
		l.client.CloseWrite()
	} else {
		l.client.Reset()
		l.server.Reset()
	}
}

// followResponses has net/http read what the client has already been sent, only to
// learn each status and where its response ends. It returns nil when what follows
// is not a response to a request, and otherwise the connection's error.
func (l *link) followResponses() error {
	if _, err := l.server.Peek(0); err != nil || len(l.requests) == 0 {
		return err
	}
	copied := &tee{from: l.server, to: l.client}
	limited := &io.LimitedReader{R: copied}
	in := bufio.NewReaderSize(limited, responseBuffer)
	for status := 0; status != http.StatusSwitchingProtocols; l.statuses <- status {
		limited.N = stream.MaxPeek
		if _, err := in.Peek(1); err != nil || len(l.requests) == 0 {
			return copied.err
		}
		request := <-l.requests
		for status = 0; status < http.StatusOK && status != http.StatusSwitchingProtocols; {
			limited.N = stream.MaxPeek
			response, err := http.ReadResponse(in, request) //nolint:bodyclose // it holds nothing
			if err != nil {
				return copied.err
			}
			status, limited.N = response.StatusCode, math.MaxInt64
			if err := skipBody(response); err != nil || copied.err != nil {
				return copied.err
			}
		}
	}
	return nil
}

// skipBody reads in larger pieces than [io.Discard] would, since each one is a write to the client.
func skipBody(response *http.Response) error {
	size := int64(bodyBuffer)
	if response.ContentLength >= 0 {
		size = min(size-1, response.ContentLength) + 1
	}
	_, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, response.Body, make([]byte, size))
	return err
}

// tee is an [io.TeeReader] that keeps its error, to tell it from a parser's.
type tee struct {
	from, to *stream.Conn
	err      error
}

func (t *tee) Read(b []byte) (n int, _ error) {
	if t.err == nil {
		n, t.err = io.TeeReader(t.from, t.to).Read(b)
	}
	return n, t.err
}
