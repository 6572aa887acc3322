// Package disk is sharness.fs.disk: the fs door over one folder of the host.
//
// It follows no symlink, not even one that stays inside the root, and refuses a
// file with a second name, so a path names exactly what the rows were asked about.
// A write replaces a file in one step; an append is made in place. Both are synced
// before they are answered. It needs Linux.
package disk

import (
	_ "embed"

	"github.com/sharness-ai/sharness-go/packages/door"
	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

//go:embed EMITS.json
var emits []byte

// Door returns the node.
func Door() door.Door {
	d := fsdoor.Door("sharness.fs.disk", policy.Live, emits, open)
	d.Confine = confine
	return d
}

// Main is the program sharness-ai-fs-disk.
func Main() { Door().Main() }
