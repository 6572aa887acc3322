package startup

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Extra is a JSON object with those keys of a [Config] that only one vocabulary knows.
type Extra = jsontext.Value

// errMalformed leaves out the decoder's message, which could quote a private key.
var errMalformed = errors.New("the launcher's configuration is malformed, or has a key or condition unknown to this node")

// NewExtra encodes a vocabulary's struct.
func NewExtra[T any](config T) (Extra, error) { return json.Marshal(config) }

// CheckExtra refuses keys and values that the struct T lacks.
func CheckExtra[T any](e Extra) error {
	if len(e) > 0 && json.Unmarshal(e, new(T), json.RejectUnknownMembers(true)) != nil {
		return errMalformed
	}
	return nil
}

// ReadExtra decodes what [CheckExtra] has passed for T. Without a launcher, the result is zero.
func ReadExtra[T any](e Extra) (config T) {
	_ = json.Unmarshal(e, &config) // it fails only for an empty e
	return config
}
