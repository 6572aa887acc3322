// Package disk is sharness.fs.disk: the fs door over one folder of the host.
//
// It follows no symlink, not even one that stays inside the root, and refuses a
// file with a second name, so a path names exactly what the rows were asked about.
// A write or an append is synced before it is answered, and is whole or absent
// after the door is killed. It needs Linux.
package disk

import (
	_ "embed"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

//go:embed EMITS.json
var emits []byte

// Door returns the node.
func Door() door.Door {
	d := fsdoor.DoorWith("sharness.fs.disk", policy.Live, emits, nil, func(setup door.Setup) (fsdoor.Target, error) {
		target, err := open(setup.Root, pinned(setup.Policy.Rows))
		if err != nil {
			return nil, err
		}
		return forLaunch(target, setup), nil
	})
	d.Confine = confine
	return d
}

// pinned returns the paths that rows name, if a launcher may have mounted them for an app.
func pinned(rows []policy.Row) map[string]bool {
	paths := map[string]bool{}
	for _, row := range rows {
		paths[strings.TrimPrefix(row.Resource, "/")] = startup.Launched()
	}
	return paths
}
