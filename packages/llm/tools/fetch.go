package tools

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/llm"
)

// post sends a request through the net door. Whatever comes back is without the secret.
func (c *client) post(ctx context.Context, o wire.Outgoing, r llm.Request, secret string) (llm.Reply, error) {
	answer, err := c.net.Send(ctx, o, r.Body, r.Length)
	if errors.Is(err, wire.ErrNotUTF8) {
		return llm.Reply{}, wire.Reject(http.StatusBadRequest, "%v", err)
	} else if err != nil {
		return llm.Reply{}, err
	}
	response, err := wire.ReadSent(answer, &masked{from: answer.Body, secret: []byte(secret)}) //nolint:bodyclose // it is the answer's body, which goes on in the reply
	if err == nil && !slices.Contains([]string{"", "identity"}, response.Header.Get("Content-Encoding")) {
		err = errors.New("its answer is compressed, though the door asked for none")
	}
	if err != nil {
		answer.Body.Close()
		return llm.Reply{}, err
	}
	return llm.Reply{Status: response.StatusCode, Header: response.Header, Body: response.Body}, nil
}
