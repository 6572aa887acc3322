package llm

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/api"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	// maxRequest fits, in Base64, in a fetch of the net door.
	maxRequest = 11 << 20
	// anthropicVersion is sent for a caller of the route, who sets no headers.
	anthropicVersion = "2023-06-01"
)

// call answers POST /v0/call/{path}: one request to an API, and its whole reply.
func (g *gate) call(ctx context.Context, r *door.Request) (reply door.Reply, err error) {
	if r.Subject != policy.RoleApp {
		return reply, wire.Deny("built-in: default deny", "the llm door answers the app alone")
	}
	var out bytes.Buffer
	x := &exchange{gate: g, header: http.Header{"Content-Type": {"application/json"}}}
	x.begin = func(status int, h http.Header) { reply.Status, reply.ContentType = status, h.Get("Content-Type") }
	x.write = func(text []byte) error {
		if out.Write(text); out.Len() > api.MaxReply {
			return errTooLong
		}
		return nil
	}
	if x.endpoint, err = locate(http.MethodPost, "/"+r.Path, nil); err != nil {
		return reply, err
	} else if x.format == api.Messages {
		x.header.Set("Anthropic-Version", anthropicVersion)
	}
	body, err := readBody(r.Body, r.Length)
	if err == nil {
		err = x.run(ctx, body)
	}
	r.Resource, r.Tokens = x.resource(), x.tokens
	reply.Body, reply.Size = &out, int64(out.Len())
	return reply, err
}

func readBody(from io.Reader, length int64) ([]byte, error) {
	tooLarge := wire.Reject(http.StatusRequestEntityTooLarge, "the body is larger than the %d bytes that the llm door takes", maxRequest)
	if length > maxRequest {
		return nil, tooLarge
	}
	body := bytes.NewBuffer(make([]byte, 0, max(length, 0)+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(from, maxRequest+1)); err != nil {
		return nil, wire.Reject(http.StatusBadRequest, "the body was cut short, or came too slowly")
	} else if body.Len() > maxRequest {
		return nil, tooLarge
	}
	return body.Bytes(), nil
}
