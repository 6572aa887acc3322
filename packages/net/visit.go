package netdoor

import (
	"cmp"
	"context"
	"net"
	"net/http"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/net/internal/relay"
	"github.com/sharness-ai/sharness-go/packages/net/internal/rules"
	"github.com/sharness-ai/sharness-go/packages/net/internal/sniff"
	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// visit is one connection from the app.
type visit struct {
	*gate
	*side
	ctx    context.Context
	client *stream.Conn
	// local is the address that the app connected to.
	local net.Addr
	// speaks is the client's protocol, once it is known.
	speaks policy.Op

	// The site in hand. A proxy's client may go on to another.
	grant   rules.Grant
	server  *stream.Conn // once dialled
	unwatch func() bool  // stops the end of ctx from closing server
	link    *relay.Link  // once admitted
}

func (v *visit) run(serve func(*visit)) {
	defer context.AfterFunc(v.ctx, v.client.Reset)()
	defer v.client.Close()
	defer v.client.Release()
	defer v.leave()
	serve(v)
}

// dial connects to the site, unless that is done. Nothing flows yet.
func (v *visit) dial() *refusal {
	if v.server != nil {
		return nil
	}
	conn, grant, no := reach(v.ctx, v.target, v.grant)
	if no != nil {
		return no
	}
	v.grant, v.server = grant, &stream.Conn{Conn: conn}
	v.unwatch = context.AfterFunc(v.ctx, v.server.Reset)
	return nil
}

// admit opens the way to the site for a protocol, unless it is open already.
func (v *visit) admit(op policy.Op) (no *refusal) {
	if v.link != nil {
		return nil
	}
	if v.grant, no = permit(v.grant, op); no != nil {
		return no
	}
	if no := v.dial(); no != nil {
		return no
	}
	v.audit(audit.Entry{Subject: v.subject, Op: op, Resource: v.grant.Resource(), Allowed: true, Status: http.StatusOK, Row: v.grant.Row()})
	if v.ctx.Err() != nil { // as it is if the line could not be written
		return &refusal{status: http.StatusServiceUnavailable, reason: "the door is closing"}
	}
	v.link = relay.Open(v.client, v.server)
	return nil
}

// leave ends the connection to the site in hand, after any responses that are
// due. It reports whether the client can be sent more.
func (v *visit) leave() bool {
	more := v.link == nil || v.link.Detach()
	if v.server != nil {
		v.unwatch()
		v.server.Close()
	}
	v.server, v.link = nil, nil
	return more
}

func (v *visit) record(no *refusal) {
	verdict := no.verdict()
	entry := audit.Entry{
		Subject: v.subject, Op: cmp.Or(v.speaks, policy.OpTCP), Resource: v.local.String(),
		Allowed: verdict.Allowed, Status: verdict.Status, Reason: verdict.Reason, Row: verdict.Row, Hint: verdict.Hint,
	}
	if v.grant.Port != 0 {
		entry.Resource = v.grant.Resource()
	}
	v.audit(entry)
}

// refuse records a verdict, and ends the visit in words that the client understands.
func (v *visit) refuse(no *refusal) {
	v.record(no)
	switch more := v.leave(); {
	case more && v.speaks == policy.OpHTTP:
		v.client.Farewell(no.response())
	case more && v.speaks == policy.OpTLS && no.status == http.StatusForbidden:
		v.client.Farewell([]byte(sniff.AccessDenied))
	default:
		v.client.Reset()
	}
}
