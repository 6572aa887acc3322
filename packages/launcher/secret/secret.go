// Package secret gathers a launch's secrets, from the caller's variables, commands
// and envelopes, and holds them until they are sealed to the session's kms.
package secret

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/envelope"
	"github.com/sharness-ai/sharness-go/packages/door/keys"
	"github.com/sharness-ai/sharness-go/packages/launcher/state"
)

// Sources say where secrets come from other than the variable of their name. They
// belong to one launch, and never to a document.
type Sources struct {
	// Commands has, by a secret's name, a shell command that prints it.
	Commands map[string]string
	// Envelopes are files, each sealed to the host's key.
	Envelopes []string
}

// Empty reports whether there are no such sources.
func (s Sources) Empty() bool { return len(s.Commands)+len(s.Envelopes) == 0 }

// Secret is one value on its way to the kms.
type Secret struct {
	Name    string
	StandIn string

	value    []byte
	until    int64
	envelope string // the ID of the one that it came in
}

// MissingError names a secret that has no source.
type MissingError struct{ Name string }

func (e MissingError) Error() string {
	return "the secret " + e.Name + " is missing: its variable is unset or empty"
}

// Set is a launch's secrets, in the order of their names.
type Set []*Secret

// Gather gets each named secret. Commands run with env, and only once everything
// else has been found, since they may ask the person.
func (s Sources) Gather(names, env []string, dir state.Dir) (_ Set, err error) {
	found := map[string]*Secret{}
	defer func() {
		if err != nil {
			Set(slices.Collect(maps.Values(found))).Wipe()
		}
	}()
	for _, path := range s.Envelopes {
		secret, err := openFile(dir, path)
		if err != nil {
			return nil, fmt.Errorf("the envelope %q is refused: %w", path, err)
		}
		if _, twice := s.Commands[secret.Name]; twice || found[secret.Name] != nil {
			return nil, fmt.Errorf("the secret %s has two sources", secret.Name)
		}
		found[secret.Name] = secret
	}
	commands := slices.Sorted(maps.Keys(s.Commands))
	for _, name := range slices.Concat(commands, slices.Sorted(maps.Keys(found))) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("%s has a source, but the policy has no such secret", name)
		}
	}
	for _, name := range names {
		if found[name] != nil || slices.Contains(commands, name) {
			continue
		}
		i := slices.IndexFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		if i < 0 || env[i] == name+"=" {
			return nil, MissingError{name}
		}
		found[name] = &Secret{Name: name, value: []byte(env[i][len(name)+1:])}
	}
	for _, name := range commands {
		value, err := FromCommand(s.Commands[name], env)
		if err != nil {
			return nil, fmt.Errorf("the secret %s is missing: %w", name, err)
		}
		found[name] = &Secret{Name: name, value: value}
	}
	set := make(Set, len(names))
	for i, name := range names {
		set[i] = found[name]
		set[i].StandIn = keys.StandIn(set[i].value)
	}
	return set, nil
}

// FitsHeader reports whether the value can stand in an HTTP header.
func (s *Secret) FitsHeader() bool {
	return !bytes.ContainsFunc(s.value, func(r rune) bool { return r < ' ' || r == 0x7f })
}

// Seal returns the secret in an envelope for a kms that is running. One that
// came in an envelope uses that up.
func (s *Secret) Seal(to envelope.PublicKey, dir state.Dir) (envelope.Envelope, error) {
	if s.envelope != "" {
		if err := spend(dir, s); err != nil {
			return envelope.Envelope{}, err
		}
	}
	return envelope.Seal(envelope.Header{To: to, Secret: s.Name, Expires: time.Now().Add(time.Minute).Unix(), Until: s.until}, s.value)
}

// Wipe overwrites the values. The names and stand-ins stay.
func (set Set) Wipe() {
	for _, s := range set {
		clear(s.value)
		s.value = nil
	}
}
