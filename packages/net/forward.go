package netdoor

import (
	"cmp"
	"net/http"
	"net/http/httputil"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// forwarder serves the requests of one inspected connection.
type forwarder struct {
	*subjectView
	*upstream
	site  sitetable.Grant
	op    policy.Op
	proxy bool
}

func (f *forwarder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A server may answer while the body is still on its way. HTTP/2 allows that anyway.
	_ = http.NewResponseController(w).EnableFullDuplex()
	w.Header()["Date"], w.Header()["Content-Type"] = nil, nil // net/http would invent them
	c := &call{grant: f.site, op: f.op, target: r.RequestURI}
	if r.URL.IsAbs() {
		c.target = originForm(r.RequestURI)
	}
	answered := false
	refuse := func(w http.ResponseWriter, _ *http.Request, err error) {
		if answered { // an upgrade that failed
			panic(http.ErrAbortHandler)
		}
		no := f.refusalOf(err, c)
		f.log(c, no)
		no.write(w, r)
	}
	if no := f.address(c, r); no != nil {
		refuse(w, r, no)
		return
	}
	if !f.requests.take() {
		refuse(w, r, f.requests.refusal("requests"))
		return
	}
	defer f.requests.free()
	proxy := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
				if values, ok := r.Header[name]; ok {
					p.Out.Header[name] = values
				}
			}
			p.Out.Trailer = r.Trailer // filled in when the body ends
		},
		Transport: roundTripper(func(out *http.Request) (*http.Response, error) { return f.send(c, out) }),
		ModifyResponse: func(*http.Response) error {
			answered = true
			f.log(c, nil)
			return f.ctx.Err() // as it is if the line could not be written
		},
		ErrorHandler: refuse, ErrorLog: discardLog(), FlushInterval: -1}
	defer func() { // a reply that breaks off ends in a panic
		if no := c.cutOff.Load(); no != nil && answered {
			f.log(c, no)
		}
	}()
	proxy.ServeHTTP(w, r)
}

// address checks that a request is for the connection's site, or finds its own.
func (f *forwarder) address(c *call, r *http.Request) *refusal {
	if f.proxy {
		host, port, ok := sitetable.ParseAuthority(r.URL.Host)
		if !ok || r.URL.Scheme != "http" {
			return &refusal{status: http.StatusBadRequest, reason: "this connection takes only http:// URLs with a valid host"}
		}
		port = cmp.Or(port, 80)
		if host != f.site.Host || port != f.site.Port {
			var no *refusal
			c.grant, no = f.asker.obtain(r.Context(), f.subject, f.table, f.table.Lookup(host, port), c.op)
			if no != nil {
				return no
			}
		}
	}
	switch {
	case r.Method == http.MethodConnect:
		return &refusal{status: http.StatusForbidden, reason: "a site cannot be used as a proxy", row: c.grant.Row()}
	case !c.grant.Host.Answers(r.Host):
		return misnamed(c.grant, "Host", r.Host)
	case r.URL.Opaque != "" || r.URL.User != nil || !strings.HasPrefix(c.target, "/") && c.target != "*":
		return &refusal{status: http.StatusBadRequest, reason: errMalformed.Error(), row: c.grant.Row()}
	}
	return nil
}

// log writes a request's line. Like a tunnel's, its status is the door's, not the server's.
func (f *forwarder) log(c *call, no *refusal) {
	e := audit.Entry{Subject: f.subject, Op: c.op, Resource: c.grant.Resource(), Allowed: true, Status: http.StatusOK, Row: c.grant.Row()}
	if no != nil {
		v := no.verdict()
		e.Allowed, e.Status, e.Reason, e.Row, e.Hint = v.Allowed, v.Status, v.Reason, v.Row, v.Hint
		e.Resource += no.path
	}
	f.audit(e)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
