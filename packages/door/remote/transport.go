package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/text"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	// stallTimeout is how long a node has to take a connection, or to answer that it is alive.
	stallTimeout = 5 * time.Second
	retryPause   = 200 * time.Millisecond
	// idleTimeout is well below a node's own, so that it is not the node that hangs up.
	idleTimeout = 30 * time.Second
)

// Transport sends requests to one remote node, as one role. It is safe for
// concurrent use, and uses no proxy.
//
// An answer may take as long as a person or a model does, but the node must show
// meanwhile that it is alive. Only a GET is ever sent twice.
type Transport struct {
	address, expect, role string
	self                  *identity.Issued
	binding               Binding
	watchdog              watchdog

	mu   sync.Mutex
	pool *pool
}

// pool has the connections that were made under one SVID.
type pool struct {
	*http.Transport
	svid *identity.SVID
	// until is when the first of the node's certificates expires. The transport's lock guards it.
	until time.Time
}

// NewTransport returns the way to the node with a SPIFFE ID at https://HOST:PORT. No connection is made yet.
func NewTransport(url, spiffeID string, self *identity.Issued, role string, b Binding) (*Transport, error) {
	address, err := policy.RemoteAddress(url)
	if err != nil {
		return nil, fmt.Errorf("the URL %q %w", url, err)
	}
	t := &Transport{address: address, expect: spiffeID, role: role, self: self, binding: b}
	t.watchdog.ask = t.askAlive
	return t, nil
}

// Edge returns the transport of a role's edge to a door, whose trust and identity are paths of this host.
func Edge(manifest policy.Hash, from string, to policy.Door, doors []policy.Door, edges []policy.Edge) (*Transport, error) {
	files, err := identity.FilesIn(to.Identity)
	if err != nil {
		return nil, err
	}
	files.Bundle = to.Trust
	b, err := Bind(manifest, to, doors, edges)
	if err != nil {
		return nil, err
	}
	return NewTransport(to.URL, to.SPIFFEID, &identity.Issued{Files: files}, from, b)
}

// Client returns a client that calls through t.
func (t *Transport) Client() *wire.Client { return wire.Over(t) }

// CloseIdleConnections drops the connections that are kept alive.
func (t *Transport) CloseIdleConnections() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pool != nil {
		t.pool.CloseIdleConnections()
	}
}

// current starts a new pool when the files have changed or the node's certificate has expired.
func (t *Transport) current() (*pool, error) {
	svid, err := t.self.Current()
	if err != nil {
		return nil, wire.Verdict{Status: http.StatusServiceUnavailable, Row: rowIdentity, Reason: err.Error(), Hint: "calls resume when the issuer has renewed it"}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.pool; p != nil && p.svid == svid && time.Now().Before(p.until) {
		return p, nil
	} else if p != nil {
		p.CloseIdleConnections()
	}
	p := &pool{svid: svid, until: svid.Cert.Leaf.NotAfter}
	p.Transport = &http.Transport{
		DialTLSContext:     func(ctx context.Context, _, _ string) (net.Conn, error) { return t.dial(ctx, p) },
		DisableCompression: true, MaxIdleConnsPerHost: 16, IdleConnTimeout: idleTimeout, MaxResponseHeaderBytes: 64 << 10,
	}
	t.pool = p
	return p, nil
}

// unsent is a failure before any of a request has left.
type unsent struct{ error }

func (e unsent) Unwrap() error { return e.error }

func (t *Transport) dial(ctx context.Context, p *pool) (net.Conn, error) {
	dialer := tls.Dialer{Config: p.svid.Client(t.expect), NetDialer: &net.Dialer{
		Timeout: stallTimeout,
		// This finds one dead connection where the others reach a replica that lives.
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: stallTimeout, Interval: 2 * time.Second, Count: 3},
	}}
	conn, err := dialer.DialContext(ctx, "tcp", t.address)
	if err != nil {
		return nil, unsent{err}
	}
	// Otherwise the kernel would deliver a request that has been refused, once the link is back.
	linger(conn.(*tls.Conn), 0)
	t.mu.Lock()
	defer t.mu.Unlock()
	if ends := conn.(*tls.Conn).ConnectionState().PeerCertificates[0].NotAfter; ends.Before(p.until) {
		p.until = ends
	}
	return conn, nil
}

// linger sets what closing does with unsent data: 0 discards it, and -1 sends it.
func linger(conn *tls.Conn, seconds int) {
	_ = conn.NetConn().(*net.TCPConn).SetLinger(seconds) // fails only once it is closed
}

// request takes from r only its method, path, query and body.
func (t *Transport) request(ctx context.Context, r *http.Request) *http.Request {
	out := &http.Request{Method: r.Method, Header: http.Header{}, Body: r.Body, ContentLength: r.ContentLength, URL: &url.URL{
		Scheme: "https", Host: t.address, Path: r.URL.Path, RawPath: r.URL.RawPath, RawQuery: r.URL.RawQuery,
	}}
	t.binding.stamp(out.Header, t.role)
	return out.WithContext(ctx)
}

// RoundTrip sends a request. An error is a [wire.Verdict] that refuses.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, done := t.watchdog.begin(r.Context())
	var conn net.Conn
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { conn = got.Conn }})
	resp, err := t.send(t.request(ctx, r))
	if err != nil {
		done()
		return nil, err
	}
	if _, duplex := resp.Body.(io.Writer); duplex && resp.StatusCode == http.StatusSwitchingProtocols {
		resp.Body = t.switched(conn.(*tls.Conn), resp.Body)
		done()
	} else {
		resp.Body = watched{resp.Body, done}
	}
	return resp, nil
}

func (t *Transport) send(r *http.Request) (*http.Response, error) {
	p, err := t.current()
	if err != nil {
		if r.Body != nil {
			_ = r.Body.Close() // as a RoundTripper must
		}
		return nil, err
	}
	resp, err := p.RoundTrip(r)
	idempotent := r.Method == http.MethodGet && (r.Body == nil || r.Body == http.NoBody)
	if err != nil && idempotent && !isTimeout(err) && r.Context().Err() == nil {
		time.Sleep(retryPause)
		resp, err = p.RoundTrip(r)
	}
	if err == nil && resp.Header.Get(headerChecked) == "" {
		_ = resp.Body.Close()
		err = fmt.Errorf("its answer, %d, does not show that it checked the call", resp.StatusCode)
	}
	if err == nil {
		return resp, nil
	}
	v := wire.Verdict{Status: http.StatusBadGateway, Row: rowLink, Hint: "calls resume when it answers again"}
	if _, ok := errors.AsType[unsent](err); !ok && !idempotent {
		v.Hint = "it may have been carried out, and is not sent again; " + v.Hint
	}
	if cause := context.Cause(r.Context()); errors.Is(cause, errSilent) {
		err = cause
	}
	v.Reason = text.Clip(fmt.Sprintf("the node at %s cannot be reached: %v", t.address, err), 1024)
	return nil, v
}

func isTimeout(err error) bool {
	e, ok := errors.AsType[net.Error](err)
	return ok && e.Timeout()
}

// askAlive reports false only if the node is silent. One that refuses, as in the
// middle of a rotation, may still finish what it has begun.
func (t *Transport) askAlive() bool {
	t.mu.Lock()
	p := t.pool
	t.mu.Unlock()
	if p == nil {
		return true
	}
	ctx, cancel := context.WithTimeout(context.Background(), stallTimeout)
	defer cancel()
	resp, err := p.RoundTrip(t.request(ctx, &http.Request{Method: http.MethodGet, URL: &url.URL{Path: AlivePath}}))
	if err == nil {
		_ = resp.Body.Close()
		return true
	}
	op, ok := errors.AsType[*net.OpError](err)
	if !isTimeout(err) && (!ok || op.Op != "dial") {
		return true
	}
	p.CloseIdleConnections()
	return false
}

// watched is a body that is watched until it is closed.
type watched struct {
	io.ReadCloser
	done func()
}

func (w watched) Close() error {
	defer w.done()
	return w.ReadCloser.Close()
}
