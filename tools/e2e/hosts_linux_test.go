package e2e

import (
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestHostsWithoutUsableNamespaces(t *testing.T) {
	for _, host := range []rig.Host{rig.NoUserNamespaces, rig.MaskedProc} {
		t.Run(string(host), func(t *testing.T) {
			w := world(t).On(host)
			listed, unlisted := w.HTTP("site.test", rig.Text("first")), w.HTTP("localhost", rig.Text("second"))
			secret := w.Write("~/secret", canary)
			w.Contain("echo made >file; "+get(listed.Name, listed.Port), listed.Flags()...).OK().Prints("first").Says("namespaces")
			w.Holds("file", "made\n")
			for _, script := range []string{"cat " + secret, "echo changed >" + secret, get("127.0.0.1", unlisted.Port)} {
				w.Contain(script, listed.Flags()...).Fails()
				w.Sh(script).OK()
			}
		})
	}
}
