package netdoor

import (
	"cmp"
	"context"
	"net"
	"net/http"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/net/internal/sniff"
	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// clientConn is one connection from the app.
type clientConn struct {
	*gate
	*subjectView
	ctx    context.Context
	client *stream.Conn
	// local is the address that the app connected to.
	local net.Addr
	// protocol is the client's protocol, once it is known.
	protocol policy.Op

	// The current site. A proxy's client may go on to another.
	grant   sitetable.Grant
	server  *stream.Conn // once dialled
	unwatch func() bool  // stops the end of ctx from closing server
	link    *link        // once admitted
}

func (c *clientConn) run(serve func(*clientConn)) {
	defer context.AfterFunc(c.ctx, c.client.Reset)()
	defer c.client.Close()
	defer c.leave()
	serve(c)
}

// dial connects to the site, unless that is done. Nothing flows yet.
func (c *clientConn) dial() *refusal {
	if c.server != nil {
		return nil
	}
	conn, grant, no := reach(c.ctx, c.target, c.grant)
	if no != nil {
		return no
	}
	c.grant, c.server = grant, &stream.Conn{Conn: conn}
	c.unwatch = context.AfterFunc(c.ctx, c.server.Reset)
	return nil
}

// admit opens the way to the site for a protocol, unless it is open already.
func (c *clientConn) admit(op policy.Op) (no *refusal) {
	if c.link != nil {
		return nil
	}
	c.grant, no = permit(c.grant, op)
	if no != nil {
		return no
	}
	if no := c.dial(); no != nil {
		return no
	}
	c.audit(audit.Entry{Subject: c.subject, Op: op, Resource: c.grant.Resource(), Allowed: true, Status: http.StatusOK, Row: c.grant.Row()})
	if c.ctx.Err() != nil { // as it is if the line could not be written
		return &refusal{status: http.StatusServiceUnavailable, reason: "the door is closing"}
	}
	c.link = openLink(c.client, c.server)
	return nil
}

// leave ends the connection to the current site, after any responses that are
// due. It reports whether the client can be sent more.
func (c *clientConn) leave() bool {
	more := c.link == nil || c.link.detach()
	if c.server != nil {
		c.unwatch()
		c.server.Close()
	}
	c.server, c.link = nil, nil
	return more
}

func (c *clientConn) record(no *refusal) {
	verdict := no.verdict()
	entry := audit.Entry{
		Subject: c.subject, Op: cmp.Or(c.protocol, netsite.OpTCP), Resource: c.local.String(),
		Allowed: verdict.Allowed, Status: verdict.Status, Reason: verdict.Reason, Row: verdict.Row, Hint: verdict.Hint,
	}
	if c.grant.Port != 0 {
		entry.Resource = c.grant.Resource()
	}
	c.audit(entry)
}

// refuse records a verdict, and ends the connection in words that the client understands.
func (c *clientConn) refuse(no *refusal) {
	c.record(no)
	switch more := c.leave(); {
	case more && c.protocol == netsite.OpHTTP:
		c.client.WriteAndClose(no.response())
	case more && c.protocol == netsite.OpTLS && no.status == http.StatusForbidden:
		c.client.WriteAndClose([]byte(sniff.AccessDenied))
	default:
		c.client.Reset()
	}
}
