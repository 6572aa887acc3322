package kms

import (
	"context"
	"net/http"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/envelope"
	"github.com/sharness-ai/sharness-go/packages/door/keys"
	"github.com/sharness-ai/sharness-go/packages/door/rows"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// sealedFor is how long an envelope of seal_to can be opened.
const sealedFor = time.Hour

func (k *kms) public(_ context.Context, req *door.Request) (door.Reply, error) {
	if err := checkRole(req.Subject); err != nil {
		return door.Reply{}, err
	}
	status := k.store.status()
	if req.Subject != policy.RoleLauncher { // a door learns of no secret but its own
		status.Secrets = nil
	}
	return door.JSON(http.StatusOK, status)
}

func (k *kms) init(_ context.Context, role string, r keys.Request) (door.Reply, error) {
	if err := k.mayManage(role, r.Secret); err != nil {
		return door.Reply{}, err
	}
	if err := k.store.put(*r.Envelope, k.kinds[r.Secret], k.now()); err != nil {
		return door.Reply{}, err
	}
	return door.JSON(http.StatusOK, k.store.status())
}

func (k *kms) destroy(_ context.Context, role string, r keys.Request) (door.Reply, error) {
	if err := k.mayManage(role, r.Secret); err != nil {
		return door.Reply{}, err
	}
	k.store.destroy(r.Secret)
	return door.JSON(http.StatusOK, k.store.status())
}

func (k *kms) mayManage(role, name string) error {
	if role != policy.RoleLauncher {
		return wire.Deny("built-in: launcher only", "only the launcher puts secrets in and destroys them")
	}
	if name != "" && k.kinds[name] == 0 {
		return wire.Deny("built-in: default deny", "the session's policy has no secret %s", name)
	}
	return nil
}

func (k *kms) unwrap(ctx context.Context, role string, r keys.Request) (door.Reply, error) {
	var answer keys.Answer
	err := k.give(ctx, role, r.Op, r, func(s *secret) (err error) {
		value := s.value.Bytes()
		if kindFor(r.Op) == vault {
			if value, err = s.vaultKeys(r.Op); err != nil {
				return err
			}
			defer clear(value)
		}
		answer.Sealed, err = r.To.Seal(r.Binding(role), value)
		return err
	})
	if err != nil {
		return door.Reply{}, err
	}
	return door.JSON(http.StatusOK, answer)
}

func (k *kms) sealTo(ctx context.Context, role string, r keys.Request) (door.Reply, error) {
	var e envelope.Envelope
	err := k.give(ctx, role, policy.OpSealTo, r, func(s *secret) (err error) {
		e, err = envelope.Seal(envelope.Header{To: r.To, Secret: r.Secret, Expires: k.now().Add(sealedFor).Unix(), Until: s.until}, s.value.Bytes())
		return err
	})
	if err != nil {
		return door.Reply{}, err
	}
	return door.JSON(http.StatusOK, e)
}

// give makes the remaining checks, in order: the role's row, the secret's expiry,
// and the row's counts and approval. Then it calls seal.
func (k *kms) give(ctx context.Context, role string, op policy.Op, r keys.Request, seal func(*secret) error) error {
	match, err := k.rows.Admit(role, op, "/"+r.Secret)
	if err != nil {
		return err
	}
	if err := r.To.Check(); err != nil {
		return wire.Reject(http.StatusBadRequest, "the key to seal to: %v", err)
	}
	var s *secret
	return match.Decide(ctx, rows.Act{
		Lock: &k.store.mu,
		Inspect: func() (_ rows.Facts, err error) {
			s, err = k.store.get(r.Secret, k.now())
			return rows.Facts{}, err
		},
		Do: func() error { return seal(s) },
	})
}
