package netdoor

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/netclass"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/net/internal/scrub"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const idleTimeout = 90 * time.Second

// upstream is the door as an HTTP client, for one connection of the app or one
// fetch. Its connections close when ctx ends.
type upstream struct {
	*gate
	ctx context.Context

	mu sync.Mutex
	// transports keeps a connection to a private address from serving a request
	// that only a wildcard allows.
	transports map[transportKey]*http.Transport
}

type transportKey struct {
	reach     netclass.Class
	forwarded bool
	window    int
}

type grantKey struct{}

func (g *gate) newUpstream(ctx context.Context) *upstream {
	return &upstream{gate: g, ctx: ctx, transports: map[transportKey]*http.Transport{}}
}

// url returns a URL that net/http sends exactly as the client wrote it.
func (c *call) url(forwarded bool) *url.URL {
	u := &url.URL{Scheme: "https", Host: c.grant.Resource()}
	if c.op == netsite.OpHTTP {
		u.Scheme = "http"
	}
	u.RawPath, u.RawQuery, u.ForceQuery = strings.Cut(c.target, "?")
	u.Path, _ = url.PathUnescape(u.RawPath)
	if u.EscapedPath() != u.RawPath {
		u.Opaque = u.RawPath
		if forwarded && c.op == netsite.OpHTTP || strings.HasPrefix(u.Opaque, "//") {
			u.Opaque = "//" + u.Host + u.RawPath
		}
	}
	return u
}

// exchange sends a request, which lasts until the reply's body is closed.
func (u *upstream) exchange(c *call, r *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(r.Context())
	window := narrowWindow
	if u.wide.take() {
		window = wideWindow
		context.AfterFunc(ctx, u.wide.free)
	}
	response, err := u.roundTrip(c, r.WithContext(ctx), window)
	if err != nil || response.StatusCode == http.StatusSwitchingProtocols { // that body is the connection itself
		cancel()
		return response, err
	}
	response.Body = &reply{ReadCloser: response.Body, cancel: cancel}
	return response, nil
}

// roundTrip cleans the reply if it could echo a secret.
func (u *upstream) roundTrip(c *call, r *http.Request, window int) (*http.Response, error) {
	key := transportKey{c.grant.Reach(), c.op == netsite.OpHTTP && u.forwards(c.grant), window}
	if key.forwarded {
		if err := u.signForProxy(r, c.grant); err != nil {
			return nil, err
		}
	}
	ctx, sent := context.WithValue(r.Context(), grantKey{}, c.grant), u.sentSecrets(c.grant)
	if sent != nil {
		scrub.Ask(r.Header)
		// This runs before the hook that passes an interim reply on.
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{Got1xxResponse: func(_ int, h textproto.MIMEHeader) error {
			sent.Header(http.Header(h))
			return nil
		}})
	}
	response, err := u.transport(key, c.op).RoundTrip(r.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	if key.forwarded {
		err = u.screenProxy(response)
	}
	if err == nil && sent != nil {
		err = sent.Response(response)
	}
	if err != nil {
		response.Body.Close()
		return nil, err
	}
	return response, nil
}

func (u *upstream) transport(key transportKey, op policy.Op) *http.Transport {
	u.mu.Lock()
	defer u.mu.Unlock()
	if t := u.transports[key]; t != nil {
		return t
	}
	t := &http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return u.dial(ctx, key) },
		ForceAttemptHTTP2: true, DisableCompression: true, MaxIdleConns: maxStreams, MaxIdleConnsPerHost: maxStreams,
		TLSHandshakeTimeout: dialTimeout, IdleConnTimeout: idleTimeout, ExpectContinueTimeout: time.Second,
		HTTP2: &http.HTTP2Config{MaxReceiveBufferPerStream: key.window, MaxReadFrameSize: frameSize},
	}
	if op == netsite.OpTLS {
		t.TLSClientConfig = &tls.Config{RootCAs: u.roots()}
	}
	if key.forwarded {
		t.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "gateway.invalid"}) // dial knows where it is
	}
	u.transports[key] = t
	return t
}

func (u *upstream) dial(ctx context.Context, key transportKey) (conn net.Conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	defer context.AfterFunc(u.ctx, cancel)()
	var no *refusal
	if key.forwarded {
		conn, err = u.target.(Gateway).Forwarder(ctx)
	} else {
		conn, _, no = reach(ctx, u.target, ctx.Value(grantKey{}).(sitetable.Grant))
	}
	if no != nil {
		return nil, no
	}
	if err != nil {
		return nil, err
	}
	return &watched{conn, context.AfterFunc(u.ctx, func() { conn.Close() })}, nil
}

// watched is a connection that the end of a context closes.
type watched struct {
	net.Conn
	unwatch func() bool
}

func (w *watched) Close() error {
	w.unwatch()
	return w.Conn.Close()
}
