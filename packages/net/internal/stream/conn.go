// Package stream is a connection that can be looked at before it is passed on.
package stream

import (
	"errors"
	"io"
	"net"
	"slices"
	"time"
)

const (
	// MaxPeek bounds a TLS hello and the head of an HTTP message.
	MaxPeek = 64 << 10
	// HeaderTimeout is how long a client has for its first byte, and to finish a
	// hello or head that it has begun.
	HeaderTimeout = 30 * time.Second

	peekStep    = 4 << 10
	lingerTime  = time.Second
	lingerBytes = 1 << 20
)

// ErrTooLong means that [MaxPeek] bytes were not enough.
var ErrTooLong = errors.New("longer than 64 KiB")

// Conn has one reading and one writing goroutine at a time.
type Conn struct {
	net.Conn
	unread []byte
}

// Peek waits for more than n unread bytes and returns all that there are.
func (c *Conn) Peek(n int) ([]byte, error) {
	if n >= MaxPeek {
		return nil, ErrTooLong
	}
	for len(c.unread) <= n {
		buffer := slices.Grow(c.unread, peekStep)
		read, err := c.Conn.Read(buffer[len(buffer):min(cap(buffer), MaxPeek)])
		if read == 0 && err != nil {
			return nil, err
		}
		c.unread = buffer[:len(buffer)+read]
	}
	return c.unread, nil
}

// Read returns the bytes that were peeked at before any others.
func (c *Conn) Read(b []byte) (int, error) {
	if len(c.unread) == 0 {
		return c.Conn.Read(b)
	}
	n := copy(b, c.unread)
	c.Discard(n)
	return n, nil
}

// Discard drops n bytes that Peek has returned.
func (c *Conn) Discard(n int) {
	c.unread = c.unread[n:]
	if len(c.unread) == 0 {
		c.unread = nil // an idle connection keeps no buffer
	}
}

// Unread puts bytes back, to be read next.
func (c *Conn) Unread(b []byte) { c.unread = slices.Concat(b, c.unread) }

// SetHeaderDeadline gives reads [HeaderTimeout] from now. Only a closed connection
// refuses a deadline, and its next read says so.
func (c *Conn) SetHeaderDeadline() { _ = c.SetReadDeadline(time.Now().Add(HeaderTimeout)) }

// ClearDeadline lets reads wait for ever.
func (c *Conn) ClearDeadline() { _ = c.SetReadDeadline(time.Time{}) }

// CloseWrite ends this direction, or both if the connection cannot do less.
func (c *Conn) CloseWrite() {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	} else {
		c.Close()
	}
}

// Reset closes the connection so that the peer sees an error, not an end.
func (c *Conn) Reset() {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	c.Close()
}

// WriteAndClose sends a last message. It reads on for a moment, since close(2) with
// unread data sends a reset, which can overtake the message.
func (c *Conn) WriteAndClose(message []byte) {
	defer c.Close()
	_ = c.SetDeadline(time.Now().Add(lingerTime))
	if _, err := c.Write(message); err == nil {
		c.CloseWrite()
		_, _ = io.CopyN(io.Discard, c.Conn, lingerBytes)
	}
}
