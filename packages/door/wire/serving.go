package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// Once returns a listener that yields one connection.
func Once(conn net.Conn) net.Listener { return &single{conn: conn} }

type single struct {
	conn  net.Conn
	taken atomic.Bool
}

func (l *single) Accept() (net.Conn, error) {
	if l.taken.Swap(true) {
		return nil, net.ErrClosed
	}
	return l.conn, nil
}

func (l *single) Close() error {
	if !l.taken.Swap(true) {
		return l.conn.Close()
	}
	return nil
}

func (l *single) Addr() net.Addr { return l.conn.LocalAddr() }

// Flushing returns a writer that sends each write at once.
func Flushing(w http.ResponseWriter) io.Writer { return flushed{w, http.NewResponseController(w)} }

type flushed struct {
	to      io.Writer
	control *http.ResponseController
}

func (f flushed) Write(p []byte) (int, error) {
	n, err := f.to.Write(p)
	if err == nil {
		err = f.control.Flush()
	}
	return n, err
}

// Switch answers a request with 101, and returns its connection. The peer must not
// speak before it has the answer.
func Switch(w http.ResponseWriter) (net.Conn, error) {
	header := w.Header().Clone()
	header.Set("Connection", "Upgrade")
	header.Set("Upgrade", "sharness")
	conn, buffer, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, err
	}
	// A failure of any of these is also that of the flush.
	_ = conn.SetDeadline(time.Time{})
	_, _ = buffer.WriteString("HTTP/1.1 101 Switching Protocols\r\n")
	_ = header.Write(buffer)
	_, _ = buffer.WriteString("\r\n")
	if err := buffer.Flush(); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// MaxConnections is how many a door face takes at once.
const MaxConnections = 512

// NewServer returns the server of a door face, for TLS listeners. It counts its connections
// in open, and tells refused of each that fails its handshake or is one too many.
func NewServer(ctx context.Context, handler http.Handler, open *atomic.Int64, refused func(reason string)) *http.Server {
	track := func(conn net.Conn, state http.ConnState) {
		secure := conn.(*tls.Conn)
		if state == http.StateNew && open.Add(1) > MaxConnections {
			_ = secure.NetConn().Close()
		}
		if state != http.StateClosed && state != http.StateHijacked {
			return
		}
		open.Add(-1)
		switch err := secure.Handshake(); { // the outcome of the one that net/http made
		case err == nil, errors.Is(err, io.EOF), ctx.Err() != nil:
		case errors.Is(err, net.ErrClosed):
			refused(fmt.Sprintf("more than %d connections are open", MaxConnections))
		default:
			refused(err.Error())
		}
	}
	return &http.Server{
		Handler: handler, ConnState: track, BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 5 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10,
		DisableGeneralOptionsHandler: true, ErrorLog: log.New(io.Discard, "", 0),
	}
}
