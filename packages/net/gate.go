package netdoor

import (
	"context"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/net/internal/issuer"
	"github.com/sharness-ai/sharness-go/packages/net/internal/recording"
	"github.com/sharness-ai/sharness-go/packages/net/internal/scrub"
	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
	"github.com/sharness-ai/sharness-go/packages/net/internal/stubdns"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
)

const (
	// maxConnections counts those of all the plain faces.
	maxConnections = 4096
	acceptPause    = 50 * time.Millisecond
)

// gate is an open door.
type gate struct {
	// streams keeps connections alive from one streamed fetch to the next.
	streams *upstream
	sending sending

	tables sitetable.Tables
	// views has the rows of the plain faces, by subject.
	views  map[string]*subjectView
	target Target
	audit  func(audit.Entry)
	asker  *asker
	open   slots

	// The rest is for the requests that the door reads.
	read, requests, wide slots

	issuer   *issuer.Issuer
	roots    func() *x509.CertPool
	standIns map[string]string
	secret   func(ctx context.Context, name string) ([]byte, error)
	// sent has each secret's values by its name, and sentToProxy a proxy's credentials.
	sent        map[string]*scrub.Set
	sentToProxy scrub.Set
	recorder    *recording.Recorder // nil unless a row records
	simulator   Simulator           // the target, if it is one
}

// face serves each connection of a socket as a clientConn.
func (g *gate) face(serve func(*clientConn)) door.Face {
	return func(ctx context.Context, socket door.Socket) error {
		from, err := g.viewOf(socket)
		if err != nil {
			return err
		}
		var conns sync.WaitGroup
		start := func(conn net.Conn) {
			c := &clientConn{gate: g, subjectView: from, ctx: ctx, local: conn.LocalAddr(), client: &stream.Conn{Conn: conn}}
			if redirected, ok := conn.(startup.Redirected); ok {
				c.client.Conn = redirected.Conn // splicing and half-close need the connection itself
			}
			if !g.open.take() {
				c.refuse(g.open.refusal("connections"))
				return
			}
			conns.Go(func() {
				defer g.open.free()
				c.run(serve)
			})
		}
		switch {
		case socket.Conn != nil:
			start(socket.Conn)
		case socket.Listener == nil:
			return errors.New("it takes no datagrams")
		default:
			if err := accept(socket.Listener, start); ctx.Err() == nil {
				return err
			}
		}
		conns.Wait()
		return nil
	}
}

// accept waits out a shortage of descriptors or memory, which ends as connections do.
func accept(listener net.Listener, start func(net.Conn)) error {
	for {
		conn, err := listener.Accept()
		switch errno, _ := errors.AsType[syscall.Errno](err); {
		case err == nil:
			start(conn)
		case errno == syscall.EMFILE, errno == syscall.ENFILE, errno == syscall.ENOBUFS, errno == syscall.ENOMEM:
			time.Sleep(acceptPause)
		default:
			return err
		}
	}
}

func (g *gate) serveDNS(ctx context.Context, socket door.Socket) error {
	from, err := g.viewOf(socket)
	if err != nil {
		return err
	}
	server := stubdns.Server{Addresses: from.addresses, Refused: func(name string, forAddress bool) { g.refusedName(from.subject, name, forAddress) }}
	if socket.Packets == nil {
		return g.face(func(c *clientConn) { server.ServeStream(c.client.Conn) })(ctx, socket)
	}
	if err := server.ServePackets(socket.Packets); ctx.Err() == nil {
		return err
	}
	return nil
}

func (g *gate) refusedName(subject, name string, forAddress bool) {
	e := audit.Entry{
		Subject: subject, Op: netsite.OpResolve, Resource: quote(name),
		Status: http.StatusForbidden, Reason: "this is not a host name", Row: defaultDeny,
	}
	if host, ok := sitetable.ParseHost(name); ok && host.IsName() {
		e.Resource, e.Reason = host.String(), "no row allows this host"
		if forAddress {
			e.Hint = host.Hint(443, netsite.OpTLS)
		}
	}
	g.audit(e)
}
