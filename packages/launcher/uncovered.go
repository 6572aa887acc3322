package launcher

import (
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// uncovered says what a row's holder does not cover, even on a host that holds
// it in full. What this host adds to that is in the row's note.
func (b *binding) uncovered(row chain.Row) string {
	if row.HeldBy == "nothing" || row.Barrier == policy.Expectation {
		return ""
	}
	if n := b.nodeOf(row); n != nil {
		return n.hook.Uncovered(row.Row)
	}
	switch row.Op {
	case policy.OpRead:
		return "which files lie beneath the path: all are readable unless hidden"
	case policy.OpWrite:
		return "how much is written, and what you later run from there"
	case policy.OpExec:
		return "code: an interpreter that may run will run any script that it can read"
	case policy.OpHide:
		return "a copy or a hard link elsewhere, or a match that appears after the launch"
	case policy.OpReadOnly, policy.OpShield:
		return "changes made from outside the sandbox"
	case policy.OpReview:
		return "the private home, and what the app does through a site, a socket, a bucket or a database"
	case policy.OpGit:
		return "the moment before a change is set aside, and whatever a commit carries"
	case policy.OpSocket, policy.OpDevice:
		return "what the server or driver behind it does for the app"
	case policy.OpConnect:
		return "which host is on that port"
	case policy.OpPublish:
		return "who connects: any user of this machine can"
	case chain.OpCap:
		return "disk space and the share of CPU, which have no cap"
	}
	return ""
}
