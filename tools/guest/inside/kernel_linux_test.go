//go:build guest

package inside

import (
	"fmt"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// eachMode runs a test as a user who is not root, with and without user namespaces.
func eachMode(t *testing.T, test func(t *testing.T, w *rig.World, bare bool)) {
	t.Run("full", func(t *testing.T) { test(t, rig.New(t), false) })
	t.Run("bare", func(t *testing.T) { test(t, rig.New(t).On(rig.NoUserNamespaces), true) })
}

func TestFilesAreHeld(t *testing.T) {
	eachMode(t, func(_ *testing.T, w *rig.World, _ bool) {
		file := w.Write("~/notes/today", "canary")
		w.Contain("cat " + file).Fails().Omits("canary")
		w.Contain("cat "+file+"; mkdir a b; touch a/file; mv a/file b; echo changed >"+file, "--read", "~/notes").Fails().PrintsOnly("canary")
		w.Holds("~/notes/today", "canary")
		w.Holds("b/file", "")
		w.Contain("echo changed >"+file, "--write", "~/notes").OK()
		w.Holds("~/notes/today", "changed\n")
	})
}

func TestSitesAreHeld(t *testing.T) {
	eachMode(t, func(t *testing.T, w *rig.World, _ bool) {
		listed, other := w.HTTP("listed.test", rig.Text("served")), w.HTTP("other.test", rig.Text("canary"))
		flags := listed.Flags("--resolve", "other.test=127.0.0.1")
		w.Contain(fmt.Sprintf("wget -qO- %s; wget -qO- %s || wget -qO- %s", listed.URL, other.URL, other.Direct), flags...).
			Fails().PrintsOnly("served").Says("refused other.test")
		if other.Requests() != 0 {
			t.Error("a refused request reached the server")
		}
		w.Contain("wget -qO- "+other.URL, other.Flags()...).OK().PrintsOnly("canary")
	})
}

func TestWeakerGuaranteesAreNamed(t *testing.T) {
	eachMode(t, func(_ *testing.T, w *rig.World, bare bool) {
		w.Sharness("doctor").Prints("ABI 2")
		if r := w.Contain("true", "--verbose").OK(); bare {
			r.Says("mode bare", "below Landlock ABI 6", "loopback", "/proc", "dynamic loader")
		} else {
			r.Says("below Landlock ABI 9", "Unix socket").Omits("mode bare")
		}
	})
}

func TestPortsAloneAreRefused(t *testing.T) {
	eachMode(t, func(_ *testing.T, w *rig.World, _ bool) {
		policy := func(network string) string {
			return w.Write(w.Root+"/policy.json", `{"pbp":1,"id":"v0","files":{"read":["/usr"],"exec":["/usr"]},"network":`+network+`}`)
		}
		w.Run(policy(`{"connect_tcp_ports":[443]}`), "echo started").Exits(125).PrintsOnly("").Says("Landlock ABI 4", "this kernel has 2")
		w.Run(policy(`"none"`), "echo started").OK().PrintsOnly("started")
	})
}

func TestHello(t *testing.T) {
	eachMode(t, func(_ *testing.T, w *rig.World, _ bool) { w.Sharness("hello").OK().Prints("Linux 6.1.", "held") })
}
