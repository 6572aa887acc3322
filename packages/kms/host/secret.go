package kmshost

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/envelope"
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

// secret is one value on its way to the kms.
type secret struct {
	Name    string
	StandIn string

	value    []byte
	until    int64
	envelope string // the ID of the one that it came in
}

// missingError names a secret that has no source.
type missingError struct{ Name string }

func (e missingError) Error() string {
	return "the secret " + e.Name + " is missing: its variable is unset or empty"
}

// secrets is a launch's secrets, in the order of their names.
type secrets []*secret

// gather gets each named secret. Commands run with env, and only once everything
// else has been found, since they may ask the person.
func (s Sources) gather(names, env []string, state string) (_ secrets, err error) {
	found := map[string]*secret{}
	defer func() {
		if err != nil {
			secrets(slices.Collect(maps.Values(found))).wipe()
		}
	}()
	for _, path := range s.Envelopes {
		opened, err := openFile(state, path)
		if err != nil {
			return nil, fmt.Errorf("the envelope %q is refused: %w", path, err)
		}
		if _, twice := s.Commands[opened.Name]; twice || found[opened.Name] != nil {
			return nil, fmt.Errorf("the secret %s has two sources", opened.Name)
		}
		found[opened.Name] = opened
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
			return nil, missingError{name}
		}
		found[name] = &secret{Name: name, value: []byte(env[i][len(name)+1:])}
	}
	for _, name := range commands {
		value, err := FromCommand(s.Commands[name], env)
		if err != nil {
			return nil, fmt.Errorf("the secret %s is missing: %w", name, err)
		}
		found[name] = &secret{Name: name, value: value}
	}
	set := make(secrets, len(names))
	for i, name := range names {
		set[i] = found[name]
		set[i].StandIn = newStandIn(set[i].value)
	}
	return set, nil
}

// fitsHeader reports whether the value can stand in an HTTP header.
func (s *secret) fitsHeader() bool {
	return !bytes.ContainsFunc(s.value, func(r rune) bool { return r < ' ' || r == 0x7f })
}

// seal returns the secret in an envelope for a kms that is running. One that
// came in an envelope uses that up.
func (s *secret) seal(to envelope.PublicKey, state string) (envelope.Envelope, error) {
	if s.envelope != "" {
		if err := spend(state, s); err != nil {
			return envelope.Envelope{}, err
		}
	}
	return envelope.Seal(envelope.Header{To: to, Secret: s.Name, Expires: time.Now().Add(time.Minute).Unix(), Until: s.until}, s.value)
}

// wipe overwrites the values. The names and stand-ins stay.
func (set secrets) wipe() {
	for _, s := range set {
		clear(s.value)
		s.value = nil
	}
}
