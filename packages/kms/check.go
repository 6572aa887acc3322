package kms

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/keys"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	// window is how many seconds a request's time may be from the kms's own.
	window    = 60
	maxNonces = 1 << 19
)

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
		if req.Resource = "/" + r.Secret; r.Op != "" {
			req.Op = r.Op
		}
		now := k.now()
		if r.Time < now.Unix()-window || r.Time > now.Unix()+window {
			return door.Reply{}, wire.Deny("built-in: time", "the request's time is more than %d s from the kms's", window)
		}
		if err := k.nonces.use(r.Nonce, now); err != nil {
			return door.Reply{}, err
		}
		if r.Policy != k.manifest {
			return door.Reply{}, wire.Deny("built-in: policy", "the request is bound to another policy")
		}
		return next(ctx, req.Subject, r)
	}
}

func checkRole(role string) error {
	if !policy.MayCallKMS(role) {
		return wire.Deny("built-in: doors only", "the kms never answers %s", role)
	}
	return nil
}

// nonces remembers each nonce for longer than its request's time could pass. It
// keeps two generations, and drops the older whole.
type nonces struct {
	mu           sync.Mutex
	newer, older map[string]bool
	since        int64
}

func (n *nonces) use(nonce string, now time.Time) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.since = min(n.since, now.Unix()); n.newer == nil || now.Unix()-n.since > 2*window {
		n.newer, n.older, n.since = map[string]bool{}, n.newer, now.Unix()
	}
	switch {
	case n.newer[nonce] || n.older[nonce]:
		return wire.Deny("built-in: nonce", "the request has been seen before")
	case len(n.newer) >= maxNonces:
		return wire.Reject(http.StatusTooManyRequests, "the kms has had more than %d requests in %d s", maxNonces, 2*window)
	}
	n.newer[nonce] = true
	return nil
}
