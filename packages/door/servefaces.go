package door

import (
	"context"
	"net"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/remote"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// carryFaces starts the plain faces that an app on another machine can be shown.
func (s *server) carryFaces(at net.Addr) {
	s.carried = map[policy.Face]*connListener{}
	for face := range s.faces {
		if remote.Carried(face) {
			l := &connListener{at: at, conns: make(chan net.Conn)}
			l.ctx, l.close = context.WithCancel(s.ctx)
			s.carried[face] = l
			s.serve(Socket{Face: face, Listener: l})
		}
	}
}

// connListener is the listener of a plain face whose connections come through the door face.
type connListener struct {
	at    net.Addr
	conns chan net.Conn
	ctx   context.Context
	close context.CancelFunc
}

// deliver hands a connection to the face, and drops it if the face is full for long.
func (l *connListener) deliver(ctx context.Context, conn net.Conn) {
	select {
	case l.conns <- conn:
		return
	case <-ctx.Done():
	case <-time.After(time.Minute):
	}
	_ = conn.Close()
}

func (l *connListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *connListener) Close() error {
	l.close()
	return nil
}

func (l *connListener) Addr() net.Addr { return l.at }
