package stream

import (
	"net"
	"slices"
	"sync"
)

// Handover is a connection for a reader that knows nothing of peeking.
type Handover struct {
	net.Conn
	unread []byte
	once   sync.Once
	closed chan struct{}
}

// Handover returns a connection that reads again, then what is held, then the rest.
func (c *Conn) Handover(again []byte) *Handover {
	defer c.Release()
	return &Handover{Conn: c.Conn, unread: slices.Concat(again, c.Held()), closed: make(chan struct{})}
}

func (h *Handover) Read(p []byte) (int, error) {
	if len(h.unread) == 0 {
		return h.Conn.Read(p)
	}
	n := copy(p, h.unread)
	h.unread = h.unread[n:]
	return n, nil
}

// CloseWrite lets net/http end with an answer that no reset overtakes.
func (h *Handover) CloseWrite() error {
	(&Conn{Conn: h.Conn}).CloseWrite()
	return nil
}

// Close closes the connection, and ends its listener.
func (h *Handover) Close() error {
	defer h.once.Do(func() { close(h.closed) })
	return h.Conn.Close()
}

// Listener yields conn, which is h or wraps it, and fails once h is closed.
func (h *Handover) Listener(conn net.Conn) net.Listener { return &single{h, conn} }

type single struct {
	under *Handover
	next  net.Conn
}

func (l *single) Accept() (net.Conn, error) {
	if conn := l.next; conn != nil {
		l.next = nil
		return conn, nil
	}
	<-l.under.closed
	return nil, net.ErrClosed
}

func (l *single) Close() error   { return l.under.Close() }
func (l *single) Addr() net.Addr { return l.under.LocalAddr() }
