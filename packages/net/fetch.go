package netdoor

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
)

const (
	maxFetched   = 16 << 20
	fetchTimeout = 10 * time.Minute
)

// content is a body as text or, if it is not UTF-8, in Base64.
type content struct {
	Text   string `json:"body,omitzero"`
	Binary []byte `json:"body_base64,omitzero"`
}

type fetchHead struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
}

type fetchRequest struct {
	fetchHead
	content
}

type fetchReply struct {
	Status  int         `json:"status"`
	Headers http.Header `json:"headers"`
	content
}

// fetch answers POST /v0/fetch: one request under the caller's rows, and its whole reply.
func (g *gate) fetch(ctx context.Context, r *door.Request) (door.Reply, error) {
	var f fetchRequest
	if json.Unmarshal(r.JSON, &f) != nil || f.Text != "" && f.Binary != nil {
		return door.Reply{}, wire.Reject(http.StatusBadRequest, "the body is malformed, or has both body and body_base64")
	}
	if grant, ok := g.tunnelOf(r.Subject, f.fetchHead); ok {
		r.Resource = grant.Resource()
		return g.tunnel(ctx, grant)
	}
	c, request, err := g.requestFor(ctx, r, f.fetchHead, append(f.Binary, f.Text...))
	if err != nil {
		return door.Reply{}, err
	}
	if request.Header[streamHeader] != nil {
		reply, _, err := g.stream(c, request)
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	u := g.newUpstream(ctx)
	response, err := u.send(c, request.WithContext(ctx))
	if err != nil {
		return door.Reply{}, u.refusalOf(err, c).verdict()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxFetched+1))
	if err == nil && len(body) > maxFetched {
		err = fmt.Errorf("the reply has more than the %d bytes that a fetch returns", maxFetched)
	}
	if err != nil {
		return door.Reply{}, u.refusalOf(err, c).verdict()
	}
	reply := fetchReply{Status: response.StatusCode, Headers: validUTF8(response.Header), content: content{Binary: body}}
	if utf8.Valid(body) {
		reply.content = content{Text: string(body)}
	}
	return door.JSON(http.StatusOK, reply)
}

func validUTF8(h http.Header) http.Header {
	for _, values := range h {
		for i, value := range values {
			values[i] = strings.ToValidUTF8(value, "\uFFFD")
		}
	}
	return h
}

func (g *gate) requestFor(ctx context.Context, r *door.Request, f fetchHead, body []byte) (*call, *http.Request, error) {
	malformed := wire.Reject(http.StatusBadRequest, "a fetch needs a method, and an http:// or https:// URL of one host without a user name or spaces")
	f.URL, _, _ = strings.Cut(f.URL, "#")
	request, err := http.NewRequestWithContext(ctx, f.Method, f.URL, bytes.NewReader(body))
	if err != nil || request.Method == http.MethodConnect || request.URL.User != nil || strings.Contains(f.URL, " ") {
		return nil, nil, malformed
	}
	host, port, ok := sitetable.ParseAuthority(request.URL.Host)
	c := &call{op: netsite.OpTLS, target: originForm(f.URL)}
	switch {
	case ok && request.URL.Scheme == "https":
		port = cmp.Or(port, 443)
	case ok && request.URL.Scheme == "http":
		port, c.op = cmp.Or(port, 80), netsite.OpHTTP
	default:
		return nil, nil, malformed
	}
	c.grant = g.tables.For(r.Subject).Lookup(host, port)
	request.Header["User-Agent"] = nil
	for name, value := range f.Headers {
		request.Header.Set(name, value)
	}
	for _, name := range []string{"Host", "Upgrade", "Content-Length", "Transfer-Encoding"} {
		if request.Header[name] != nil {
			return nil, nil, wire.Reject(http.StatusBadRequest, "a fetch cannot set %s", name)
		}
	}
	r.Resource = c.grant.Resource()
	var no *refusal
	c.grant, no = g.asker.obtain(ctx, r.Subject, g.tables.For(r.Subject), c.grant, c.op)
	if no != nil {
		return nil, nil, no.verdict()
	}
	return c, request, nil
}
