package wire

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	handshakeTimeout = 30 * time.Second
	// maxDocument leaves room for the largest policy and a little more.
	maxDocument = 2 * policy.MaxBytes
)

// Dialer opens a stream to a node.
type Dialer func(ctx context.Context) (net.Conn, error)

// Client calls one node under mutual TLS. It is safe for concurrent use, and
// follows no redirect and no proxy.
type Client struct{ transport Transport }

// Transport is how a [Client] reaches its node.
type Transport interface {
	http.RoundTripper
	CloseIdleConnections()
}

// Over returns a client whose transport sees to TLS and to the node's identity.
func Over(t Transport) *Client { return &Client{t} }

// NewClient returns a client that holds the identity self, and insists that the
// other end is the role node or one beneath it.
func NewClient(self identity.PEM, node string, dial Dialer) (*Client, error) {
	id, err := self.Parse()
	if err != nil {
		return nil, err
	}
	config := id.Client(node)
	// Nobody can record a Unix socket's traffic for later, so it skips the post-quantum exchange.
	local := config.Clone()
	local.CurvePreferences = []tls.CurveID{tls.X25519}
	return &Client{&http.Transport{
		DialTLSContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
			defer cancel()
			raw, err := dial(ctx)
			if err != nil {
				return nil, err
			}
			conn := tls.Client(raw, config)
			if _, ok := raw.(*net.UnixConn); ok {
				conn = tls.Client(raw, local)
			}
			if err := conn.HandshakeContext(ctx); err != nil {
				_ = raw.Close()
				return nil, err
			}
			return conn, nil
		},
		DisableCompression:     true,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: 64 << 10,
	}}, nil
}

// Close drops the connections that are kept alive.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Do sends one request. The target is a path and perhaps a query, sent without
// being cleaned. The caller closes the response's body.
func (c *Client) Do(ctx context.Context, method, target string, body io.Reader) (*http.Response, error) {
	if !strings.HasPrefix(target, "/") {
		return nil, fmt.Errorf(`the path %q must start with "/"`, target)
	}
	req, err := http.NewRequestWithContext(ctx, method, "https://localhost", body)
	if err != nil {
		return nil, err
	}
	if req.URL, err = url.ParseRequestURI("https://localhost" + target); err != nil {
		return nil, errors.Unwrap(err)
	}
	return c.transport.RoundTrip(req)
}

// Hello asks the node what it is.
func (c *Client) Hello(ctx context.Context) (Hello, error) { return get[Hello](ctx, c, "/v0/hello") }

// Policy asks the node for the rows it holds.
func (c *Client) Policy(ctx context.Context) (DoorPolicy, error) {
	return get[DoorPolicy](ctx, c, "/v0/policy")
}

// Accepts asks the node for its ACCEPTS.json.
func (c *Client) Accepts(ctx context.Context) (jsontext.Value, error) {
	return get[jsontext.Value](ctx, c, "/v0/accepts")
}

func get[T any](ctx context.Context, c *Client, path string) (value T, err error) {
	resp, err := c.Do(ctx, http.MethodGet, path, nil)
	if err != nil {
		return value, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return value, fmt.Errorf("GET %s answered %d", path, resp.StatusCode)
	}
	if err := json.UnmarshalRead(io.LimitReader(resp.Body, maxDocument), &value); err != nil {
		return value, fmt.Errorf("the answer to GET %s: %w", path, err)
	}
	return value, nil
}

// Call is [Client.Do] for a caller that wants only the body of a success. Any other answer is a [Verdict].
func (c *Client) Call(ctx context.Context, method, target string, body []byte) (io.ReadCloser, error) {
	resp, err := c.Do(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	} else if resp.StatusCode < http.StatusMultipleChoices {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	return nil, ReadVerdict(resp.StatusCode, resp.Body)
}

// ReadVerdict reads an answer that is no success.
func ReadVerdict(status int, body io.Reader) (v Verdict) {
	if json.UnmarshalRead(io.LimitReader(body, maxDocument), &v) != nil {
		v = Verdict{Reason: fmt.Sprint("the node answered ", status)}
	}
	v.Status = status
	return v
}

// Upgrade is [Client.Call] for a request that is answered with [Switch]. The connection outlasts ctx.
func (c *Client) Upgrade(ctx context.Context, method, target string, body []byte) (net.Conn, error) {
	var conn net.Conn
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { conn = got.Conn }})
	answer, err := c.Call(ctx, method, target, body)
	if err != nil {
		return nil, err
	}
	switch answer := answer.(type) {
	case net.Conn: // from a transport that goes on watching it
		return answer, nil
	case io.ReadWriter:
		return upgraded{conn, answer}, nil
	}
	answer.Close()
	return nil, Reject(http.StatusBadGateway, "the node did not switch protocols")
}

// upgraded reads first what came along with the 101.
type upgraded struct {
	net.Conn
	rest io.Reader
}

func (u upgraded) Read(p []byte) (int, error) { return u.rest.Read(p) }
