package e2e

import (
	"os"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestEachBashCommandSeesTheFilesAsTheyAreThen(t *testing.T) {
	rig.SkipIfBare(t, "hiding a file in the workspace needs namespaces")
	replace := func(t *testing.T, w *rig.World, path, text string) {
		if err := os.Rename(w.Write(path+".new", text), w.Path(path)); err != nil {
			t.Fatal(err)
		}
	}
	for name, c := range map[string]struct {
		change func(*testing.T, *rig.World)
		want   string
	}{
		"a plain file is written":    {func(_ *testing.T, w *rig.World) { w.Write("b.txt", "new,") }, "plain,new,old,"},
		"a file to hide appears":     {func(_ *testing.T, w *rig.World) { w.Write("b.key", "secret,") }, "plain,old,"},
		"a granted file is replaced": {func(t *testing.T, w *rig.World) { replace(t, w, "~/notes", "new,") }, "plain,new,"},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			w.Write("a.key", "secret,")
			w.Write("a.txt", "plain,")
			script := bashRun + "-- sh -c 'echo first; read line'; echo between; read line; " + bashRun + "-- sh -c 'cat *.key *.txt $0; echo shown; read line' " + w.Write("~/notes", "old,")
			p := w.StartContain(script, "--profile", "orchestrator", "--hide", "*.key", "--read", "~/notes")
			p.Await("first")
			p.Send("")
			p.Await("between")
			c.change(t, w)
			p.Send("")
			p.Await("shown")
			p.Send("")
			p.Wait().OK().PrintsOnly("first\nbetween\n" + c.want + "shown")
		})
	}
}
