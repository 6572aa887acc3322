package doortest

import (
	"slices"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
)

// Await returns the first audit line that matches, and fails the test if none comes.
func (n *Node) Await(match func(audit.Entry) bool) audit.Entry {
	n.t.Helper()
	var seen []audit.Entry
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(time.Millisecond) {
		n.mu.Lock()
		seen = n.entries
		n.mu.Unlock()
		if i := slices.IndexFunc(seen, match); i >= 0 {
			return seen[i]
		}
	}
	n.t.Fatalf("no such audit line among %v", seen)
	return audit.Entry{}
}
