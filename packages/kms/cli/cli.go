// Package kmscli is the kms door's part of the command line.
package kmscli

import (
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	kmshost "github.com/sharness-ai/sharness-go/packages/kms/host"
	kmsrules "github.com/sharness-ai/sharness-go/packages/kms/rules"
)

// Door is the entry for the list of doors.
var Door = frontend.Door{
	Vocabulary: kmsrules.Vocabulary{}, Hook: kmshost.Hook{},
	Summary: "Seal secrets, and give them to or take them from a running session",
	Flags:   flags, FlagInfo: map[string]frontend.FlagInfo{"secrets": {Key: "secrets"}},
	LaunchFlags: launchFlags, Verbs: verbs,
}
