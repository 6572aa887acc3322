package keys

import (
	"crypto/sha256"
	"encoding/base32"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// SharedStandIn is the stand-in for a secret of a kms on another machine. Every
// process of a manifest derives the same one, and it tells nothing of the value.
func SharedStandIn(manifest policy.Hash, name string) string {
	sum := sha256.Sum256([]byte(string(manifest) + "\n" + name))
	return "SHarnessv1" + base32.StdEncoding.EncodeToString(sum[:])[:26]
}
