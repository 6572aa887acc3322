package e2e

import (
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestRigUserIsUnprivileged(t *testing.T) {
	w := world(t)
	w.Sh(`test "$(id -u)" != 0; grep CapEff /proc/self/status`).OK().Prints("0000000000000000")
}

func TestRigDeniesNamespacesOnlyInItsOwn(t *testing.T) {
	w := world(t)
	const limit = `cat /proc/sys/user/max_user_namespaces; grep CapEff /proc/self/status`
	w.On(rig.NoUserNamespaces).Sh(limit).OK().PrintsOnly("0\nCapEff:\t0000000000000000")
	w.On(rig.ThisHost).Sh(`test "$(cat /proc/sys/user/max_user_namespaces)" != 0`).OK()
}
