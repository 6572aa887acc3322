// Package keys is how a door or the launcher speaks to the kms, without importing it.
//
// The kms never answers with a clear key. A [Client] sends a one-time public key
// with each request, and gets the answer sealed to it and bound to that request.
package keys

import (
	"fmt"

	"github.com/sharness-ai/sharness-go/packages/door/envelope"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Request is the body of every POST to the kms.
type Request struct {
	// Time is the caller's clock, in Unix seconds, and Nonce is never used twice.
	Time  int64  `json:"time"`
	Nonce string `json:"nonce"`
	// Policy is the hash of the session's manifest.
	Policy policy.Hash `json:"policy"`
	Secret string      `json:"secret,omitzero"`
	// Op is what an unwrap wants: unwrap, or of a vault key read or write.
	Op policy.Op `json:"op,omitzero"`
	// To is the key that the answer is sealed to.
	To       envelope.PublicKey `json:"to,omitzero"`
	Envelope *envelope.Envelope `json:"envelope,omitzero"`
}

// Binding ties the answer to an unwrap to its request and to the role that made it.
func (r Request) Binding(role string) string {
	return fmt.Sprintf("sharness answer 1\n%s\n%s\n%s\n%s\n%d\n%s", role, r.Policy, r.Op, r.Secret, r.Time, r.Nonce)
}

// Answer is the reply to an unwrap.
type Answer struct {
	Sealed []byte `json:"sealed"`
}

// VaultKeys is what an answer about a vault key holds. The keys are in hex.
type VaultKeys struct {
	VaultID string `json:"vault_id"`
	Read    string `json:"read_key"`
	Write   string `json:"write_key,omitzero"`
}
