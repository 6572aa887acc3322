package remote

import (
	"context"
	"crypto/tls"
	"io"
	"net"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Carried reports whether a plain face can be shown on another machine. The net
// door's dns and sites faces cannot: they work by addresses inside the app's namespace.
func Carried(face policy.Face) bool { return face == policy.FaceProxy || face == policy.FaceAPI }

// switched is the body of an answer that has switched protocols: the connection
// itself, which is watched until it is closed.
type switched struct {
	*tls.Conn
	rest io.Reader
	done func()
}

func (t *Transport) switched(conn *tls.Conn, rest io.Reader) *switched {
	ctx, done := t.watchdog.begin(context.Background())
	context.AfterFunc(ctx, func() { _ = conn.NetConn().Close() })
	return &switched{conn, rest, done}
}

func (s *switched) Read(p []byte) (int, error) { return s.rest.Read(p) }

func (s *switched) Close() error {
	defer s.done()
	linger(s.Conn, -1)
	return s.Conn.Close()
}

// join copies both ways until both have ended, or either fails, or ctx ends.
func join(ctx context.Context, near, far net.Conn) {
	cut := func() { _, _ = near.Close(), far.Close() }
	defer cut()
	defer context.AfterFunc(ctx, cut)()
	pass := func(to, from net.Conn) {
		if _, err := io.Copy(to, from); err != nil || closeWrite(to) != nil {
			cut()
		}
	}
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		pass(far, near)
	}()
	pass(near, far)
	<-sent
}

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}
