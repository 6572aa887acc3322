package llm

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/api"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// anthropicVersion is sent for a caller of the route, who sets no headers.
const anthropicVersion = "2023-06-01"

// call answers POST /v0/call/{path}: one request to an API, and its whole reply.
func (g *gate) call(ctx context.Context, r *door.Request) (reply door.Reply, err error) {
	if r.Subject != policy.RoleApp {
		return reply, wire.Deny("built-in: default deny", "the llm door answers the app alone")
	}
	var out bytes.Buffer
	x := &exchange{gate: g, header: http.Header{"Content-Type": {"application/json"}}}
	x.begin = func(status int, h http.Header) { reply.Status, reply.ContentType = status, h.Get("Content-Type") }
	x.write = func(text []byte) error {
		out.Write(text)
		if out.Len() > api.MaxReply {
			return errTooLong
		}
		return nil
	}
	if x.endpoint, err = locate(http.MethodPost, "/"+r.Path, nil); err != nil {
		return reply, err
	} else if x.format == api.Messages {
		x.header.Set("Anthropic-Version", anthropicVersion)
	}
	err = x.run(ctx, r.Body, r.Length, func(time.Time) error { return nil }) // the kit paces it
	r.Resource, r.Tokens, r.Secrets = x.resource(), x.tokens, x.secrets
	reply.Body, reply.Size = &out, int64(out.Len())
	return reply, err
}
