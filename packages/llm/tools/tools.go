// Package tools is sharness.llm.tools: the llm door on a real API. It has no
// network and no key of its own: it asks the kms for one, and sends through the net door.
package tools

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/llm"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

//go:embed EMITS.json
var emits []byte

// Door returns the node.
func Door() door.Door { return llm.New("sharness.llm.tools", policy.Live, emits, open) }

type upstream struct {
	base string
	key  *key
}

type client struct {
	net       *door.Client
	upstreams map[llmrules.API]upstream
}

func open(setup *door.Setup) (llm.Target, error) {
	c := &client{net: setup.Edges["net"], upstreams: map[llmrules.API]upstream{}}
	for _, row := range setup.TakeRows(policy.Op(llmrules.Anthropic), policy.Op(llmrules.OpenAI)) {
		api := llmrules.API(row.Op)
		_, err := netsite.ParseBaseURL(row.Resource)
		switch _, twice := c.upstreams[api]; {
		case twice || row.Subject != "" || row.Conditions().Secret == "" || row.Where.Only("secret") != nil:
			err = errors.New("an API has one upstream, whose one condition is its secret")
		case c.net == nil || setup.Secret == nil:
			err = errors.New("it needs edges to the net door and the kms, which `contain --model` gives it")
		}
		if err != nil {
			return nil, fmt.Errorf("cannot hold the row %q: %w", row, err)
		}
		c.upstreams[api] = upstream{strings.TrimRight(row.Resource, "/"), &key{name: row.Where.Secret, unwrap: setup.Secret}}
	}
	return c, nil
}

func (c *client) Send(ctx context.Context, r llm.Request) (llm.Reply, error) {
	u, ok := c.upstreams[r.API]
	if !ok {
		return llm.Reply{}, wire.Deny("built-in: default deny", "no row names an upstream for %s", r.API).WithHint("set that API's key before the launch")
	}
	secret, err := u.key.get(ctx)
	if err != nil {
		return llm.Reply{}, err
	}
	reply, err := c.post(ctx, u.fetch(r, secret), r, secret)
	if reply.Status == http.StatusUnauthorized {
		u.key.forget() // the person may have replaced it
	}
	return reply, err
}

// fetch returns the call of the net door.
func (u upstream) fetch(r llm.Request, secret string) wire.Outgoing {
	headers := map[string]string{"Accept-Encoding": "identity"}
	for name, values := range r.Header {
		headers[name] = strings.Join(values, ", ")
	}
	if r.API == llmrules.Anthropic && !strings.HasSuffix(u.key.name, "_TOKEN") {
		headers["X-Api-Key"] = secret
	} else {
		headers["Authorization"] = "Bearer " + secret
	}
	if r.API == llmrules.OpenAI { // its base URL has the version
		r.Path = strings.TrimPrefix(r.Path, "/v1")
	}
	return wire.Outgoing{Method: r.Method, URL: strings.TrimSuffix(u.base+r.Path+"?"+r.Query, "?"), Headers: headers}
}
