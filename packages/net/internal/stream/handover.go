package stream

import (
	"net"
	"sync"
)

// Handover is a connection as an [http.Server] needs it.
type Handover struct {
	*Conn
	once   sync.Once
	closed chan struct{}
}

// Handover returns the connection for a server of its own.
func (c *Conn) Handover() *Handover { return &Handover{Conn: c, closed: make(chan struct{})} }

// CloseWrite lets net/http end with an answer that no reset overtakes.
func (h *Handover) CloseWrite() error {
	h.Conn.CloseWrite()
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
