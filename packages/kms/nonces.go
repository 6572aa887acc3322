package kms

import (
	"crypto/sha256"
	"net/http"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// maxNonces is the size of a generation.
const maxNonces = 1 << 13

// nonces refuses a repeated request, in bounded memory. It keeps two generations.
// When it drops the older, it refuses from then on any request that is dated no later
// than one of those.
type nonces struct {
	mu           sync.Mutex
	newer, older generation
	forgotten    int64
}

type generation struct {
	seen   map[[16]byte]struct{}
	latest int64
}

func (g generation) has(key [16]byte) bool {
	_, found := g.seen[key]
	return found
}

// use takes times in Unix seconds. dated is within the window of now.
func (n *nonces) use(nonce string, dated, now int64) error {
	sum := sha256.Sum256([]byte(nonce))
	key := [16]byte(sum[:16])
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, at := range []*int64{&n.forgotten, &n.older.latest, &n.newer.latest} {
		if *at > now+window { // the clock was set back
			*at = 0
		}
	}
	if n.newer.has(key) || n.older.has(key) {
		return wire.Deny("built-in: nonce", "the request has been seen before")
	}
	if len(n.newer.seen) == maxNonces && n.older.latest < now {
		clear(n.older.seen)
		n.forgotten = max(n.forgotten, n.older.latest)
		n.newer, n.older = generation{seen: n.older.seen}, n.newer
	}
	if len(n.newer.seen) == maxNonces || dated <= n.forgotten {
		return wire.Reject(http.StatusTooManyRequests, "the kms has had more than %d requests since the time of this one, so it cannot tell a repeat", maxNonces)
	}
	if n.newer.seen == nil {
		n.newer.seen = map[[16]byte]struct{}{}
	}
	n.newer.seen[key], n.newer.latest = struct{}{}, max(n.newer.latest, dated)
	return nil
}
