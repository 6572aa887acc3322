package kms

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/envelope"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	kmsclient "github.com/sharness-ai/sharness-go/packages/kms/client"
	"github.com/sharness-ai/sharness-go/packages/kms/internal/page"
)

const rowEnvelope = "built-in: envelope"

// store is the kms's key and its secrets, each in a page of its own.
type store struct {
	mu      sync.Mutex
	key     *page.Page // nil once destroyed
	public  envelope.PublicKey
	memory  kmsclient.Memory
	secrets map[string]*secret
	opened  map[string]bool // envelopes, by ID
}

type secret struct {
	value *page.Page
	until int64
	// read and write are derived from a vault key when they are first asked for.
	read, write *page.Page
}

func newStore() (*store, error) {
	key, err := envelope.GenerateKey()
	if err != nil {
		return nil, err
	}
	scalar, err := key.Bytes()
	if err != nil {
		return nil, err
	}
	s := &store{public: key.Public(), memory: kmsclient.MemoryLocked, secrets: map[string]*secret{}, opened: map[string]bool{}}
	if s.key, err = page.New(scalar); err != nil {
		return nil, err
	}
	if s.key.IsSecret() {
		s.memory = kmsclient.MemorySecret
	}
	return s, nil
}

func (s *store) status() kmsclient.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return kmsclient.Status{Key: s.public, Memory: s.memory, Dumpable: page.Dumpable(), Secrets: slices.Sorted(maps.Keys(s.secrets))}
}

// put opens an envelope. If it is refused, the secret of that name stays as it was.
func (s *store) put(e envelope.Envelope, want kind, now time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.key == nil {
		return wire.Deny(rowEnvelope, "the kms has been destroyed, and its key with it")
	}
	key, err := envelope.NewKey(s.key.Bytes())
	if err != nil {
		return err
	}
	value, err := e.Open(key, now)
	defer clear(value)
	if err != nil {
		return wire.Deny(rowEnvelope, "%v", err)
	}
	if s.opened[e.ID()] {
		return wire.Deny(rowEnvelope, "the envelope has been used before")
	}
	if err := checkKind(e.Secret, value, want); err != nil {
		return err
	}
	held, err := page.New(value)
	if err != nil {
		return err
	}
	s.drop(e.Secret)
	s.secrets[e.Secret], s.opened[e.ID()] = &secret{value: held, until: e.Until}, true
	return nil
}

// get needs the lock to be held for as long as the secret is used.
func (s *store) get(name string, now time.Time) (*secret, error) {
	hint := "`sharness-ai kms seal --to SESSION " + name + "` gives it a new one"
	held := s.secrets[name]
	if held == nil {
		return nil, wire.Deny("built-in: no value", "the kms holds no value for %s", name).WithHint(hint)
	}
	if held.until != 0 && now.Unix() >= held.until {
		s.drop(name)
		return nil, wire.Deny("built-in: expiry", "the secret %s has expired", name).WithHint(hint)
	}
	return held, nil
}

// destroy wipes one secret or, for "", everything.
func (s *store) destroy(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if name != "" {
		s.drop(name)
		return
	}
	for name := range s.secrets {
		s.drop(name)
	}
	s.key.Free()
	s.key, s.public = nil, ""
}

func (s *store) drop(name string) {
	if held := s.secrets[name]; held != nil {
		held.value.Free()
		held.read.Free()
		held.write.Free()
		delete(s.secrets, name)
	}
}
