// Package kms is sharness.kms: the one process of a session that holds its secrets.
//
// It has no files and no network, and answers doors and the launcher, never the app
// or bash. A secret comes in an envelope sealed to the kms's key, and goes out only
// sealed to a key that the caller sent. Callers use the kit's package keys.
package kms

import (
	_ "embed"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/rows"
	kmsclient "github.com/sharness-ai/sharness-go/packages/kms/client"
	"github.com/sharness-ai/sharness-go/packages/kms/internal/page"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

var (
	//go:embed ACCEPTS.json
	accepts []byte
	//go:embed EMITS.json
	emits []byte
	//go:embed vectors/kms.json
	vectors []byte
)

// Door returns the node. Opening it makes the whole process non-dumpable.
func Door() door.Door { return withClock(time.Now) }

func withClock(now func() time.Time) door.Door {
	return door.Door{
		Name: "sharness.kms", Mode: policy.Live, Accepts: accepts, Emits: emits, Vectors: vectors, HoldsSecrets: true,
		Open: func(setup door.Setup) (door.Service, error) { return open(setup, now) },
	}
}

type kms struct {
	manifest policy.Hash
	now      func() time.Time
	nonces   nonces
	rows     *rows.Set
	// kinds has every secret that a row names.
	kinds map[string]kind
	store *store
}

func open(setup door.Setup, now func() time.Time) (_ door.Service, err error) {
	k := &kms{manifest: setup.Manifest, now: now}
	if k.rows, k.kinds, err = compile(setup); err != nil {
		return door.Service{}, err
	}
	if err := page.SetNonDumpable(); err != nil {
		return door.Service{}, err
	}
	if k.store, err = newStore(); err != nil {
		return door.Service{}, err
	}
	if setup.SecretFiles != nil {
		if err := k.readFiles(setup.SecretFiles); err != nil {
			return door.Service{}, err
		}
	}
	return door.Service{Routes: map[policy.Op]door.Handler{
		kmsclient.OpPublic:  k.public,
		kmsclient.OpInit:    k.checked(k.init),
		kmsclient.OpDestroy: k.checked(k.destroy),
		policy.OpUnwrap:     k.checked(k.unwrap),
		policy.OpSealTo:     k.checked(k.sealTo),
	}}, nil
}
