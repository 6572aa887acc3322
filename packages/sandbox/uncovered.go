package sandbox

import "github.com/sharness-ai/sharness-go/packages/policy"

// Uncovered says what a sandbox leaves open about the rows of an op, even on a host that holds them in full.
func Uncovered(op policy.Op) string {
	switch op {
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
	}
	return ""
}
