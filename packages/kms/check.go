package kms

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/keys"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	kmsrules "github.com/sharness-ai/sharness-go/packages/kms/rules"
)

// window is how many seconds a request's time may be from the kms's own.
const window = 60

// operation answers a request that has passed the common checks.
type operation func(ctx context.Context, role string, r keys.Request) (door.Reply, error)

// checked makes the checks that precede the rows, in order: the peer's role, the
// time and nonce, and the policy hash.
func (k *kms) checked(next operation) door.Handler {
	return func(ctx context.Context, req *door.Request) (door.Reply, error) {
		if err := checkRole(req.Subject); err != nil {
			return door.Reply{}, err
		}
		var r keys.Request
		if json.Unmarshal(req.JSON, &r, json.RejectUnknownMembers(true)) != nil {
			return door.Reply{}, wire.Reject(http.StatusBadRequest, "the request is malformed")
		}
		if r.Envelope != nil {
			r.Secret = r.Envelope.Secret
		}
		req.Resource = "/" + r.Secret
		if r.Op != "" {
			req.Op = r.Op
		}
		now := k.now()
		if r.Time < now.Unix()-window || r.Time > now.Unix()+window {
			return door.Reply{}, wire.Deny("built-in: time", "the request's time is more than %d s from the kms's", window)
		}
		if err := k.nonces.use(r.Nonce, r.Time, now.Unix()); err != nil {
			return door.Reply{}, err
		}
		if r.Policy != k.manifest {
			return door.Reply{}, wire.Deny("built-in: policy", "the request is bound to another policy")
		}
		return next(ctx, req.Subject, r)
	}
}

func checkRole(role string) error {
	if !kmsrules.MayCall(role) {
		return wire.Deny("built-in: doors only", "the kms never answers %s", role)
	}
	return nil
}
