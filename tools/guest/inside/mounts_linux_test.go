//go:build guest

package inside

import (
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestMountsOfAUserWhoIsNotRoot(t *testing.T) {
	w := rig.New(t)
	w.Write("books/ledger", "opening\n")
	policy := w.Write("~/books.json", `{"pbp":1,"level":3,"id":"clerk","files":{"read":["/usr","."],"exec":["/usr"],"write":["."],
		"guard":[{"path":"./books","append_only":true}]}}`)
	const entry = "echo entry >>books/ledger"

	w.Run(policy, entry).Fails().Says("Read-only")

	// The guest has no udev, which gives the device this mode on Debian.
	asRoot(t, "insmod /opt/fuse.ko; chmod 666 /dev/fuse")
	w.Sharness("doctor").Prints("any tool can use a guarded folder")
	w.Run(policy, entry+"; echo new >books/ledger").Fails().Says("append only")
	w.Holds("books/ledger", "opening\nentry\n")
}
