package envelope

import (
	"crypto/ecdh"
	"crypto/hpke"
	"encoding/base64"
	"errors"
	"strings"
)

// KeyPrefix starts the text of every public key.
const KeyPrefix = "sharness-kms-1-"

func kem() hpke.KEM { return hpke.DHKEM(ecdh.P256()) }

// PublicKey is [KeyPrefix] and an uncompressed P-256 point in unpadded base64url.
type PublicKey string

// Seal encrypts plain so that only the key's holder can open it, and only under
// the same binding.
func (k PublicKey) Seal(binding string, plain []byte) ([]byte, error) {
	key, err := k.parse()
	if err != nil {
		return nil, err
	}
	return hpke.Seal(key, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(binding), plain)
}

// Check refuses text that is not a public key, without quoting it.
func (k PublicKey) Check() error {
	_, err := k.parse()
	return err
}

func (k PublicKey) parse() (hpke.PublicKey, error) {
	text, prefixed := strings.CutPrefix(string(k), KeyPrefix)
	if point, err := base64.RawURLEncoding.Strict().DecodeString(text); prefixed && err == nil && !strings.ContainsAny(text, "\r\n") {
		if key, err := kem().NewPublicKey(point); err == nil {
			return key, nil
		}
	}
	return nil, errors.New("that is not a public key as `sharness-ai kms public` prints it")
}

// PrivateKey opens what is sealed to its public key.
type PrivateKey struct{ key hpke.PrivateKey }

// GenerateKey returns a new key.
func GenerateKey() (PrivateKey, error) {
	key, err := kem().GenerateKey()
	return PrivateKey{key}, err
}

// NewKey is the inverse of [PrivateKey.Bytes].
func NewKey(scalar []byte) (PrivateKey, error) {
	key, err := kem().NewPrivateKey(scalar)
	return PrivateKey{key}, err
}

// Bytes returns the key's 32-byte scalar.
func (k PrivateKey) Bytes() ([]byte, error) { return k.key.Bytes() }

// Public returns the key to seal to.
func (k PrivateKey) Public() PublicKey {
	return PublicKey(KeyPrefix + base64.RawURLEncoding.EncodeToString(k.key.PublicKey().Bytes()))
}

// Open is the inverse of [PublicKey.Seal].
func (k PrivateKey) Open(binding string, sealed []byte) ([]byte, error) {
	return hpke.Open(k.key, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(binding), sealed)
}
