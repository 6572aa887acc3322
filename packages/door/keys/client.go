package keys

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/envelope"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// linger is how long a connection is kept after a call. The kms can be frozen
// only while it has none, and a burst of calls should share one.
const linger = 250 * time.Millisecond

// Client calls the kms. It is safe for concurrent use. A refusal is a [wire.Verdict].
type Client struct {
	wire     *wire.Client
	role     string
	manifest policy.Hash
	hangUp   *time.Timer
}

// NewClient returns the client of a role, given that role's edge to the kms.
func NewClient(edge *wire.Client, role string, manifest policy.Hash) *Client {
	return &Client{edge, role, manifest, time.AfterFunc(linger, edge.Close)}
}

// Unwrap returns a secret's value.
func (c *Client) Unwrap(ctx context.Context, name string) ([]byte, error) {
	return c.unwrap(ctx, policy.OpUnwrap, name)
}

// Vault returns what a vault key yields for [policy.OpRead] or [policy.OpWrite].
func (c *Client) Vault(ctx context.Context, op policy.Op, name string) (keys VaultKeys, err error) {
	text, err := c.unwrap(ctx, op, name)
	defer clear(text)
	if err == nil && json.Unmarshal(text, &keys) != nil {
		err = errors.New("the kms did not answer with a vault's keys")
	}
	return keys, err
}

func (c *Client) unwrap(ctx context.Context, op policy.Op, name string) ([]byte, error) {
	once, err := envelope.GenerateKey()
	if err != nil {
		return nil, err
	}
	r := c.Stamp(Request{Secret: name, Op: op, To: once.Public()})
	answer, err := Call[Answer](ctx, c, policy.OpUnwrap, r)
	if err != nil {
		return nil, err
	}
	value, err := once.Open(r.Binding(c.role), answer.Sealed)
	if err != nil {
		return nil, errors.New("the answer of the kms is not the one to this request")
	}
	return value, nil
}

// Stamp gives a request the time, a nonce and the manifest's hash.
func (c *Client) Stamp(r Request) *Request {
	r.Time, r.Nonce, r.Policy = time.Now().Unix(), rand.Text(), c.manifest
	return &r
}

// Call posts a stamped request, or without one makes a GET, and decodes the reply as a T.
func Call[T any](ctx context.Context, c *Client, route policy.Op, r *Request) (reply T, err error) {
	defer c.hangUp.Reset(linger)
	method, body := http.MethodGet, []byte(nil)
	if r != nil {
		method = http.MethodPost
		if body, err = json.Marshal(r); err != nil {
			return reply, err
		}
	}
	answer, err := c.wire.Call(ctx, method, "/v0/"+string(route), body)
	if _, refused := errors.AsType[wire.Verdict](err); refused {
		return reply, err
	} else if err != nil {
		return reply, fmt.Errorf("the kms does not answer: %w", err)
	}
	defer answer.Close()
	err = json.UnmarshalRead(io.LimitReader(answer, policy.MaxBytes), &reply)
	return reply, err
}
