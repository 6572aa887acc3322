package kmshost

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/envelope"
	"github.com/sharness-ai/sharness-go/packages/door/hook"
)

// A session's key does not exist before its launch, so an envelope for a launch is
// sealed to a lasting key. That lies in the state folder, which no sandbox shows:
//
//	v1/kms/key        the host's key, in base64
//	v1/kms/opened/ID  an envelope that a launch has used
func keyFolder(state string) string { return filepath.Join(state, "v1", "kms") }

// errNoHostKey means that [InitHostKey] has not been called.
var errNoHostKey = errors.New("this host has no key for envelopes; `sharness-ai kms init` makes one")

// HostKey returns the key that envelopes for a launch on this host are sealed to.
func HostKey(state string) (envelope.PublicKey, error) {
	key, err := loadKey(state)
	if err != nil {
		return "", err
	}
	return key.Public(), nil
}

// InitHostKey is like [HostKey], but makes the key if there is none.
func InitHostKey(state string) (envelope.PublicKey, error) {
	if key, err := HostKey(state); !errors.Is(err, errNoHostKey) {
		return key, err
	}
	key, err := envelope.GenerateKey()
	if err != nil {
		return "", err
	}
	scalar, err := key.Bytes()
	if err != nil {
		return "", err
	}
	if err := hook.CreateOnce(filepath.Join(keyFolder(state), "key"), base64.StdEncoding.EncodeToString(scalar)+"\n"); err != nil {
		return "", err
	}
	return HostKey(state)
}

// DestroyHostKey makes every envelope that was sealed to the host's key useless.
func DestroyHostKey(state string) error {
	if _, err := loadKey(state); errors.Is(err, errNoHostKey) {
		return err
	}
	if err := os.Remove(filepath.Join(keyFolder(state), "key")); err != nil {
		return err
	}
	return os.RemoveAll(keyFolder(state))
}

func loadKey(state string) (key envelope.PrivateKey, _ error) {
	file := filepath.Join(keyFolder(state), "key")
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return key, errNoHostKey
	} else if err != nil {
		return key, err
	}
	scalar, err := base64.StdEncoding.DecodeString(strings.TrimSpace(string(text)))
	if err == nil {
		key, err = envelope.NewKey(scalar)
	}
	if err != nil {
		return key, fmt.Errorf("%q is not a key; `sharness-ai kms destroy --host-key` removes it", file)
	}
	return key, nil
}

// openFile opens an envelope that is sealed to the host's key.
func openFile(state string, path string) (*secret, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	e, err := envelope.Read(file)
	if err != nil {
		return nil, err
	}
	key, err := loadKey(state)
	if err != nil {
		return nil, err
	}
	value, err := e.Open(key, time.Now())
	return &secret{Name: e.Secret, value: value, until: e.Until, envelope: e.ID()}, err
}

// spend records that an envelope has been used, and refuses one that has.
func spend(state string, s *secret) error {
	opened := filepath.Join(keyFolder(state), "opened")
	if err := os.MkdirAll(opened, 0o700); err != nil {
		return err
	}
	mark, err := os.OpenFile(filepath.Join(opened, s.envelope), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("the envelope of %s has been used before", s.Name)
	} else if err != nil {
		return err
	}
	return mark.Close()
}
