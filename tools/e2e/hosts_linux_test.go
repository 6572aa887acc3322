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

// Only a launch that watches each connect sets a sysctl of its own network.
func TestAHostIsAskedOnlyForWhatTheLaunchNeeds(t *testing.T) {
	w := world(t)
	w.Write("~/proc/file", "")
	w = w.On(rig.FixedSysctls).With("DISK=" + w.Path("~/proc"))
	w.Contain("echo ran", "--sites", "a.test").OK().Prints("ran").Omits("mode bare")
	for _, flags := range [][]string{{"--ask"}, {"--sites", "a.test", "--learn", w.Path("~/learned.json")}} {
		w.Contain("echo ran", append(flags, "--best-effort")...).OK().Prints("ran").Says("mode bare", "own network cannot be set up")
	}
}
