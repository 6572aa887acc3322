package launcher

import (
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Uncovered says what a row's holder does not cover, even on a host that holds
// it in full. What this host adds to that is in the row's note.
func Uncovered(row chain.Row) string {
	if row.HeldBy == "nothing" || row.Barrier == policy.Expectation {
		return ""
	}
	switch door, _, _ := strings.Cut(policy.RoleOf(row.Door), "/"); {
	case door == policy.RoleKMS:
		return "a copy of the secret in a file that the app can read, or in the memory of a door that has used it"
	case door == "net" && row.Op.IsNetSetting():
		return ""
	case door == "net" && row.Op == policy.OpAsk:
		return "what is sent to a site once you have approved it"
	case door == "net" && row.Where != nil && row.Where.Secret != "":
		return "what the app does on that site with the secret's rights"
	case door == "net":
		return "what is sent: whatever the app can read can go to an allowed site"
	case row.Door == policy.NodeS3:
		return "what others do to the bucket, and a key for it in a file that the app can read"
	case door == "fs":
		return "writes by processes outside the sandbox"
	case door == "db":
		return "what other programs do to the database, and what its own triggers and cascades do"
	case door == "llm" && (row.Op == policy.OpUse || row.Op == policy.OpTools):
		return "what an allowed tool goes on to call, as a shell or Codex's exec does, and the arguments of tools that run at the provider"
	case door == "llm":
		return "what a prompt contains, and tools that run at the provider"
	case door == policy.RoleBash:
		return "what a command does within its profile's grants"
	case door != "":
		return "any way to the resource from outside the sandbox"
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
