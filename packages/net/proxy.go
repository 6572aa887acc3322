package netdoor

import (
	"cmp"
	"io"
	"net/http"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// proxy serves a connection whose requests say which site is meant.
func (c *clientConn) proxy() {
	c.protocol = netsite.OpHTTP
	c.client.SetHeaderDeadline()
	_, err := c.client.Peek(0)
	c.client.ClearDeadline()
	if err == nil {
		c.carryHTTP(true)
	}
}

// route makes the site of a request's URL the current one.
func (c *clientConn) route(r *plainRequest) *refusal {
	host, port, ok := sitetable.ParseAuthority(r.URL.Host)
	if !ok || r.URL.Scheme != "http" {
		return &refusal{status: http.StatusBadRequest, reason: "this is a proxy: send CONNECT host:port, or an http:// URL with a valid host"}
	}
	grant := c.table.Lookup(host, cmp.Or(port, 80))
	if c.link != nil && grant.Host == c.grant.Host && grant.Port == c.grant.Port {
		return nil
	}
	return c.switchSite(grant, netsite.OpHTTP)
}

// switchSite leaves the current site for another. The op is for the hint.
func (c *clientConn) switchSite(grant sitetable.Grant, op policy.Op) *refusal {
	more := c.leave()
	c.grant = grant
	if !more {
		c.protocol = "" // an answer now would land inside another
		return &refusal{status: http.StatusBadRequest, reason: "the response before this request ended the connection"}
	}
	return c.obtain(op)
}

// connect dials before it answers a tunnel, so that a failure has a status. What then
// comes through the tunnel is checked as on the sites face.
func (c *clientConn) connect(r *plainRequest) {
	no := &refusal{status: http.StatusBadRequest, reason: "CONNECT needs a valid host and a port"}
	if host, port, ok := sitetable.ParseAuthority(r.URL.Host); ok && port != 0 {
		no = c.switchSite(c.table.Lookup(host, port), "")
	}
	inspected := c.inspects(c.grant, netsite.OpTLS) || c.inspects(c.grant, netsite.OpHTTP)
	if no == nil && (!inspected || c.opensEarly()) {
		no = c.dial()
	}
	if no != nil {
		c.refuse(no)
		return
	}
	c.protocol = ""
	_, _ = io.WriteString(c.client, "HTTP/1.1 200 OK\r\n\r\n") // if the client is gone, the next read says so
	c.carry()
}
