package kms

import (
	"bytes"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/keys"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/kms/internal/page"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	vaultPrefix = "sgit_private_vault_"
	vaultRounds = 600_000
	readSalt    = "sg-vault-v1:"
	writeSalt   = "sg-vault-v1:write:"
)

// splitVault reads "passphrase:vault_id". The passphrase may have colons of its own.
func splitVault(value []byte) (passphrase, id []byte, ok bool) {
	value = bytes.TrimPrefix(value, []byte(vaultPrefix))
	colon := bytes.LastIndexByte(value, ':')
	if colon < 1 || colon == len(value)-1 || !utf8.Valid(value[colon:]) {
		return nil, nil, false
	}
	return value[:colon], value[colon+1:], true
}

// checkKind refuses a value that its rows would give out in the wrong way.
func checkKind(name string, value []byte, want kind) error {
	if _, _, ok := splitVault(value); want == vault && !ok {
		return wire.Deny("built-in: vault key", "the rows take %s for a vault key, and it is not passphrase:vault_id", name)
	}
	if want == plain && bytes.HasPrefix(value, []byte(vaultPrefix)) {
		return wire.Deny("built-in: vault key", "%s is a vault key, which never leaves the kms, and its rows would give it out whole", name)
	}
	return nil
}

// vaultKeys returns the text of [keys.VaultKeys]: for read only the read key.
func (s *secret) vaultKeys(op policy.Op) (_ []byte, err error) {
	passphrase, id, _ := splitVault(s.value.Bytes()) // checked when it came in
	answer := keys.VaultKeys{VaultID: string(id)}
	answer.Read, err = derive(&s.read, passphrase, readSalt+answer.VaultID)
	if err == nil && op == policy.OpWrite {
		answer.Write, err = derive(&s.write, passphrase, writeSalt+answer.VaultID)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(answer)
}

func derive(cache **page.Page, passphrase []byte, salt string) (string, error) {
	if *cache == nil {
		key, err := pbkdf2.Key(sha256.New, string(passphrase), []byte(salt), vaultRounds, sha256.Size)
		if err != nil {
			return "", err
		}
		if *cache, err = page.New(key); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString((*cache).Bytes()), nil
}
