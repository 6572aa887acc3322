// Package bashcli is the bash door's part of the command line.
package bashcli

import (
	bashhost "github.com/sharness-ai/sharness-go/packages/bash/host"
	bashrules "github.com/sharness-ai/sharness-go/packages/bash/rules"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
)

// Door is the entry for the list of doors.
var Door = frontend.Door{
	Vocabulary: bashrules.Vocabulary{}, Hook: bashhost.Hook{},
	Summary: "Call the bash door: each command in a fresh sandbox",
	Verbs:   verbs, Aliases: map[string]func([]string) error{"bash": shell},
}
