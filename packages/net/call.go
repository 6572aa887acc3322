package netdoor

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/secrets"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// call is one HTTP request that the door reads, by whichever face it came.
type call struct {
	// grant narrows to the rows that allow the request.
	grant sitetable.Grant
	op    policy.Op
	// target is the path and query, as they were sent.
	target string
	// cutOff is set when a limit ends a body that is on its way.
	cutOff atomic.Pointer[refusal]
}

func (c *call) path() string {
	path, _, _ := strings.Cut(c.target, "?")
	return path
}

// interpretations returns the request as it is, and as each header would have it that
// frameworks take for the real method or path. The rows must allow them all.
func (c *call) interpretations(method string, h http.Header) (all []sitetable.Request) {
	methods, paths := []string{method}, []string{c.path()}
	for name, values := range h {
		for _, value := range values {
			switch strings.ReplaceAll(strings.ToLower(name), "_", "-") {
			case "x-http-method-override", "x-http-method", "x-method-override":
				methods = append(methods, strings.ToUpper(value))
			case "x-original-url", "x-rewrite-url":
				path, _, _ := strings.Cut(value, "?")
				paths = append(paths, path)
			}
		}
	}
	if len(methods)+len(paths) > maxInterpretations {
		return nil
	}
	for _, path := range paths {
		for _, method := range methods {
			all = append(all, sitetable.Request{Method: method, Path: path})
		}
	}
	return all
}

const maxInterpretations = 8

// decide narrows the grant to the rows that allow every reading of the request.
func (c *call) decide(readings []sitetable.Request) (no *refusal) {
	c.grant, no = permit(c.grant, c.op)
	if no != nil {
		return no
	} else if readings == nil {
		return &refusal{status: http.StatusBadRequest, reason: "the request overrides its method or path many times", row: c.grant.Row()}
	}
	pathRow := c.grant.PathRow()
	for _, q := range readings {
		under := c.grant.Under(q.Path)
		switch {
		case pathRow != "" && netsite.HasDotSegment(q.Path):
			return &refusal{status: http.StatusForbidden, reason: "the path has a dot segment", row: pathRow}
		case !under.Allowed():
			no := &refusal{status: http.StatusForbidden, reason: "no row allows this path", row: c.grant.Row()}
			if hint := c.grant.PathHint(c.op, q.Path); hint != "" && secrets.Mask(hint) == hint {
				no.hint, no.path = hint, q.Path
			}
			return no
		case !under.For(q).Allowed():
			no := &refusal{status: http.StatusForbidden, reason: "no row allows the method " + quote(secrets.Mask(q.Method)) + " here", row: under.Row()}
			if under.OnlyDownloads() {
				no.reason += "; the site only downloads, and to publish to a registry the sites must name it, or the secrets have its token"
				no.hint = c.grant.Host.Hint(c.grant.Port, c.op)
			}
			return no
		}
		c.grant = under.For(q)
	}
	return nil
}

// send takes a request through the rows, the swap and the target. It follows no
// redirect. r is the door's to change.
func (u *upstream) send(c *call, r *http.Request) (*http.Response, error) {
	readings := c.interpretations(r.Method, r.Header)
	if no := c.decide(readings); no != nil {
		return nil, no
	}
	limits := c.grant.Limits(readings)
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		// In another protocol the door could check nothing. The server goes on in HTTP.
		for _, name := range []string{"Upgrade", "Connection", "Http2-Settings"} {
			r.Header.Del(name)
		}
	} else if row := limits.Sized(); row != "" {
		return nil, &refusal{status: http.StatusForbidden, reason: "a WebSocket has no size that the row could bound", row: row}
	}
	if r.ContentLength < 0 && limits.Sized() != "" {
		r.Body = &metered{ReadCloser: r.Body, limits: limits, call: c}
		if limits.TakeNoBody() { // wait for its end or first byte, or the site could answer before the refusal
			if _, err := io.Copy(io.Discard, r.Body); err != nil {
				return nil, err
			}
			r.Body, r.ContentLength, r.TransferEncoding, r.Trailer = http.NoBody, 0, nil, nil
		}
	}
	err := limits.Admit(max(r.ContentLength, 0), func() error { return u.swap(r, c.grant, readings) })
	if err != nil {
		return nil, err
	}
	r.URL, r.RequestURI = c.url(u.forwards(c.grant)), ""
	switch {
	case u.simulator != nil:
		return u.simulator.RoundTrip(r)
	case u.recorder != nil:
		return u.recorder.Do(r, func(r *http.Request) (*http.Response, error) { return u.exchange(c, r) })
	}
	return u.exchange(c, r)
}

// metered holds a body of unstated length to its limits.
type metered struct {
	io.ReadCloser
	limits sitetable.Limits
	call   *call
	size   int64
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	m.size += int64(n)
	if refused := m.limits.Pass(int64(n), m.size); refused != nil {
		m.call.cutOff.Store(asRefusal(refused))
		return 0, refused
	}
	return n, err
}

// refusalOf words a call's failure. A target's error may quote the server.
func (u *upstream) refusalOf(err error, c *call) *refusal {
	if no := cmp.Or(c.cutOff.Load(), asRefusal(err)); no != nil {
		return no
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("the server closed the connection")
	}
	cause := u.sentToProxy.String(err.Error())
	if sent := u.sentSecrets(c.grant); sent != nil {
		cause = sent.String(cause)
	}
	return unreachable(c.grant, errors.New(secrets.Mask(cause)))
}
