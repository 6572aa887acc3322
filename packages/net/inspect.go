package netdoor

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// inspects reports whether the door must read each request to a site in a protocol.
func (g *gate) inspects(grant sitetable.Grant, op policy.Op) bool {
	grant = grant.Speaking(op)
	if op != netsite.OpTLS && op != netsite.OpHTTP || !grant.Allowed() {
		return false
	}
	return g.simulator != nil || g.recorder != nil || grant.Inspected() || op == netsite.OpHTTP && g.forwards(grant)
}

// forwards reports whether plain HTTP goes to a proxy as requests, since few
// proxies allow a tunnel to port 80.
func (g *gate) forwards(grant sitetable.Grant) bool {
	_, carried := gatewayFor(g.target, grant)
	return carried && !grant.Pinned()
}

// opensEarly reports whether the site can be given bytes that the door has not read.
func (c *clientConn) opensEarly() bool {
	return c.grant.Speaking(netsite.OpTCP).Allowed() && c.simulator == nil && !c.grant.Limited()
}

// inspect serves the rest of the connection as the site would. For a proxy's
// client, each request names its site.
func (c *clientConn) inspect(proxy bool) {
	if !c.leave() {
		return
	}
	if !c.read.take() {
		c.refuse(c.read.refusal("connections whose requests the door reads"))
		return
	}
	defer c.read.free()
	var conn net.Conn = halfCloser{c.client}
	if c.protocol == netsite.OpTLS {
		var no *refusal
		conn, no = c.handshake(conn)
		if no != nil {
			c.record(no)
			return
		}
	}
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	f := &forwarder{subjectView: c.subjectView, upstream: c.newUpstream(ctx), site: c.table.Approved(c.table.Lookup(c.grant.Host, c.grant.Port)), op: c.protocol, proxy: proxy}
	var busy sync.RWMutex // read-locked by each request
	ended := make(chan http.ConnState, 1)
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !busy.TryRLock() {
				panic(http.ErrAbortHandler)
			}
			defer busy.RUnlock()
			f.ServeHTTP(w, r)
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed || state == http.StateHijacked {
				ended <- state
			}
		},
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: stream.HeaderTimeout, MaxHeaderBytes: stream.MaxPeek,
		HTTP2:                        &http.HTTP2Config{MaxConcurrentStreams: maxStreams, MaxReceiveBufferPerStream: narrowWindow, MaxReadFrameSize: frameSize},
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     discardLog(),
	}
	_ = server.Serve(wire.Once(conn)) // it returns once it has accepted
	if <-ended == http.StateClosed {  // a WebSocket lasts until its handler returns
		cancel()
	}
	busy.Lock() // never unlocked: it waits until every request has its audit line
}

// halfCloser has the CloseWrite by which net/http ends with an answer that no reset overtakes.
type halfCloser struct{ *stream.Conn }

func (h halfCloser) CloseWrite() error {
	h.Conn.CloseWrite()
	return nil
}

func (c *clientConn) handshake(raw net.Conn) (net.Conn, *refusal) {
	cert, err := c.issuer.For(c.grant.Host)
	if err != nil {
		return nil, &refusal{status: http.StatusInternalServerError, reason: "the door has no certificate for the site: " + err.Error(), row: c.grant.Row()}
	}
	conn := tls.Server(raw, &tls.Config{Certificates: []tls.Certificate{*cert}, NextProtos: []string{"h2", "http/1.1"}, SessionTicketsDisabled: true})
	ctx, cancel := context.WithTimeout(c.ctx, stream.HeaderTimeout)
	defer cancel()
	if err := conn.HandshakeContext(ctx); err != nil {
		reason := "the TLS handshake with the door failed: a row needs the door to read this site's requests, so the program must speak HTTP and trust $SSL_CERT_FILE"
		if alert, ok := errors.AsType[*net.OpError](err); ok { // other errors may quote the client
			reason += " (" + alert.Err.Error() + ")"
		}
		return nil, &refusal{status: http.StatusBadRequest, reason: reason, row: c.grant.Row()}
	}
	return conn, nil
}

// discardLog drops net/http's messages, which may quote a peer.
func discardLog() *log.Logger { return log.New(io.Discard, "", 0) }
