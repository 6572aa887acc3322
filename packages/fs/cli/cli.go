// Package fscli is the fs door's part of the command line.
package fscli

import (
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	fshost "github.com/sharness-ai/sharness-go/packages/fs/host"
	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
)

// Door is the entry for the list of doors.
var Door = frontend.Door{
	Vocabulary: fsrules.Vocabulary{}, Hook: fshost.Hook{},
	Summary: "Serve or call the fs door: files under rows",
}
