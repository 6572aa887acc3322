package kmsclient

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/sharness-ai/sharness-go/packages/door/envelope"
	"github.com/sharness-ai/sharness-go/packages/door/unixsock"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const controlSocket = "kms-control.sock"

// ErrNoKMS means that a session has ended, or has no secrets.
var ErrNoKMS = errors.New("no kms is running in that session")

// Order is what the person asks of a running session's kms. The launcher passes it
// on under its own role, so no order yields a clear value.
type Order struct {
	// Op is public, init, destroy or seal_to.
	Op       policy.Op          `json:"op"`
	Secret   string             `json:"secret,omitzero"`
	To       envelope.PublicKey `json:"to,omitzero"`
	Envelope envelope.Envelope  `json:"envelope,omitzero"`
}

// Outcome is the reply to an [Order]: an envelope for seal_to, and otherwise the status.
type Outcome struct {
	Status   Status            `json:"status,omitzero"`
	Envelope envelope.Envelope `json:"envelope,omitzero"`
	Failure  string            `json:"failure,omitzero"`
}

// Send gives an order to the session in a folder.
func (o Order) Send(ctx context.Context, sessionDir string) (out Outcome, err error) {
	out, err = unixsock.Call[Outcome](ctx, filepath.Join(sessionDir, controlSocket), o)
	if errors.Is(err, unixsock.ErrNoServer) {
		return out, ErrNoKMS
	} else if out.Failure != "" {
		return out, errors.New(out.Failure)
	}
	return out, err
}

// Control takes orders on a socket in a session's folder, which only the person
// may enter, until stop is called. frozen is reported in each status.
func (c Client) Control(ctx context.Context, sessionDir string, frozen bool) (stop func(), err error) {
	remove, err := unixsock.Serve(filepath.Join(sessionDir, controlSocket), 2*envelope.MaxBytes, func(o Order) Outcome { return c.obey(ctx, o, frozen) })
	if err != nil {
		return nil, err
	}
	return func() { _ = remove() }, nil
}

func (c Client) obey(ctx context.Context, o Order, frozen bool) (out Outcome) {
	var err error
	switch o.Op {
	case OpPublic:
		out.Status, err = c.Public(ctx)
	case OpInit:
		out.Status, err = c.Init(ctx, o.Envelope)
	case OpDestroy:
		out.Status, err = c.Destroy(ctx, o.Secret)
	case policy.OpSealTo:
		out.Envelope, err = c.SealTo(ctx, o.Secret, o.To)
	default:
		err = errors.New("an order is public, init, destroy or seal_to")
	}
	out.Status.Frozen = frozen
	if err != nil {
		out = Outcome{Failure: err.Error()}
	}
	return out
}
