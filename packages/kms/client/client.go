// Package kmsclient has the calls that manage a kms. Those that another door needs are in the kit.
package kmsclient

import (
	"context"

	"github.com/sharness-ai/sharness-go/packages/door/envelope"
	"github.com/sharness-ai/sharness-go/packages/door/keys"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// The operations that no row names. The others are in package policy.
const (
	OpPublic  policy.Op = "public"
	OpInit    policy.Op = "init"
	OpDestroy policy.Op = "destroy"
)

// Client adds them to the kit's client.
type Client struct{ *keys.Client }

// SealTo returns a secret in an envelope for another kms.
func (c Client) SealTo(ctx context.Context, name string, to envelope.PublicKey) (envelope.Envelope, error) {
	return keys.Call[envelope.Envelope](ctx, c.Client, policy.OpSealTo, c.Stamp(keys.Request{Secret: name, To: to}))
}

// Public returns the key to seal to, and the state of the kms.
func (c Client) Public(ctx context.Context) (Status, error) {
	return keys.Call[Status](ctx, c.Client, OpPublic, nil)
}

// Init gives the kms a secret, in place of any of that name. Only the launcher may.
func (c Client) Init(ctx context.Context, e envelope.Envelope) (Status, error) {
	return keys.Call[Status](ctx, c.Client, OpInit, c.Stamp(keys.Request{Envelope: &e}))
}

// Destroy wipes a secret or, for "", all of them and the kms's key. Only the launcher may.
func (c Client) Destroy(ctx context.Context, name string) (Status, error) {
	return keys.Call[Status](ctx, c.Client, OpDestroy, c.Stamp(keys.Request{Secret: name}))
}

// Memory is the kind of page that holds the secrets.
type Memory string

// The kinds of page.
const (
	MemorySecret Memory = "memfd_secret" // absent from the kernel's own map of memory
	MemoryLocked Memory = "locked"       // kept out of swap and core dumps
)

// Status is the reply to public, init and destroy.
type Status struct {
	// Key is empty once the kms has been destroyed.
	Key      envelope.PublicKey `json:"key"`
	Memory   Memory             `json:"memory"`
	Dumpable bool               `json:"dumpable"`
	// Secrets are the names of those that it holds.
	Secrets []string `json:"secrets"`
	// Frozen is added by the launcher, if it freezes the kms between calls.
	Frozen bool `json:"frozen,omitzero"`
}
