// Package relay carries bytes between a client and a server: as they are, or as
// HTTP/1 requests that its caller approves one by one.
package relay

import (
	"sync/atomic"
	"time"

	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
)

const (
	// maxPipelined requests may be unanswered before the next one waits.
	maxPipelined = 32
	// lastWords is how long a server is heard after the way to it has broken.
	lastWords = 2 * time.Second
)

// Link joins a client to a server. What the server sends flows from the start;
// what the client sends, only as the methods say. They are for one goroutine,
// whose last call is Tunnel, Finish or Detach.
type Link struct {
	client, server *stream.Conn
	// ahead counts the client's unread bytes that the server already has.
	ahead    int
	last     *exchange
	pending  chan *exchange
	detached atomic.Bool
	ended    bool          // the client has been told that the server ended; set before done is closed
	unframed chan struct{} // closed when responses are no longer told apart
	done     chan struct{} // closed when the server's direction has ended
}

// exchange is a request that awaits its response.
type exchange struct {
	method   string
	upgrade  bool
	switched bool // set before answered is closed
	answered chan struct{}
}

// Open starts passing the server's bytes to the client. The link owns server.
func Open(client, server *stream.Conn) *Link {
	l := &Link{
		client: client, server: server, pending: make(chan *exchange, maxPipelined),
		unframed: make(chan struct{}), done: make(chan struct{}),
	}
	go l.carryBack()
	return l
}

// Leak sends the client's unread bytes ahead, while they could still be the
// start of several protocols. One whose client now waits for a reply gets it.
func (l *Link) Leak(held []byte) error {
	_, err := l.server.Write(held[l.ahead:])
	l.ahead = len(held)
	return err
}

// Tunnel passes on the rest of what the client sends, and finishes.
func (l *Link) Tunnel() {
	l.client.Discard(l.ahead)
	l.Finish(stream.Copy(l.server, l.client))
}

// Send passes on a request and its body. If the request offers an upgrade, Send
// waits for the response, and reports whether the server switched.
func (l *Link) Send(r *Request) (switched bool, err error) {
	l.last = &exchange{method: r.Method, upgrade: r.upgrade, answered: make(chan struct{})}
	select {
	case l.pending <- l.last:
	case <-l.unframed:
	}
	_, err = l.server.Write(r.head[l.ahead:])
	l.ahead = 0
	switch {
	case err == nil && r.length < 0:
		err = copyChunked(l.server, l.client)
	case err == nil:
		err = stream.CopyN(l.server, l.client, r.length)
	}
	return err == nil && r.upgrade && l.awaitLast() && l.last.switched, err
}

// awaitLast reports whether the last request got a whole response.
func (l *Link) awaitLast() bool {
	select {
	case <-l.last.answered:
	case <-l.unframed:
	}
	select {
	case <-l.last.answered:
		return true
	default:
		return false
	}
}

// Finish tells the server that the client has ended, or failed with err, and
// waits for the server to end too.
func (l *Link) Finish(err error) {
	l.server.CloseWrite()
	if err != nil {
		// A server may answer, and close, before it has read everything.
		defer time.AfterFunc(lastWords, l.server.Reset).Stop()
	}
	<-l.done
	l.server.Close()
}

// Detach closes the server once it has answered every request, and leaves the
// client open. It reports whether the client is between responses, so that it
// can be sent another.
func (l *Link) Detach() bool {
	between := l.last == nil || l.awaitLast()
	l.detached.Store(true)
	l.server.Close()
	select {
	case <-l.done:
	case <-time.After(lastWords): // the client is not reading
		l.client.Reset()
		<-l.done
	}
	return between && !l.ended
}
