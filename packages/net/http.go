package netdoor

import (
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
)

// carryHTTP checks every request of a connection, up to an upgrade. Through the
// proxy face, each names its own site.
func (c *clientConn) carryHTTP(proxy bool) {
	for {
		r, err := readRequest(c.client, proxy)
		if err != nil {
			c.endHTTP(err)
			return
		}
		if proxy && r.Method == http.MethodConnect {
			c.connect(r)
			return
		}
		var no *refusal
		if proxy {
			no = c.route(r)
			if no == nil && c.inspects(c.grant, netsite.OpHTTP) {
				c.client.Unread(r.received)
				c.inspect(true)
				return
			}
		}
		if no == nil {
			no = c.checkHost(r)
		}
		if no == nil {
			no = c.admit(netsite.OpHTTP)
		}
		if no != nil {
			c.refuse(no)
			return
		}
		if switched, err := c.link.send(r); err != nil {
			if errors.Is(err, errMalformed) { // the server has the head, so the answer is its to give
				c.record(c.malformed(err))
			}
			c.link.finish(err)
			return
		} else if switched {
			c.link.tunnel()
			return
		}
	}
}

func (c *clientConn) checkHost(r *plainRequest) *refusal {
	switch host := c.grant.Host; {
	case r.Method == http.MethodConnect:
		return &refusal{status: http.StatusForbidden, reason: "a site cannot be used as a proxy", row: c.grant.Row()}
	case r.URL.Host != "" && !host.Answers(r.URL.Host):
		return misnamed(c.grant, "URL's host", r.URL.Host)
	case !host.Answers(r.hostField):
		return misnamed(c.grant, "Host", r.hostField)
	}
	return nil
}

func (c *clientConn) malformed(err error) *refusal {
	return &refusal{status: http.StatusBadRequest, reason: err.Error(), row: c.grant.Row()}
}

func (c *clientConn) endHTTP(err error) {
	switch {
	case errors.Is(err, errMalformed):
		c.refuse(c.malformed(err))
	case c.link == nil, errors.Is(err, stream.ErrTooLong), errors.Is(err, os.ErrDeadlineExceeded):
		c.refuse(c.unreadable("the request's head", err))
	case errors.Is(err, io.EOF):
		c.link.finish(nil)
	default:
		c.link.finish(err)
	}
}
