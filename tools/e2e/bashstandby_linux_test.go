package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// awaitStandby returns the first process of the sandbox that waits for the next command,
// once it has ended the running one by sending it a line.
func awaitStandby(t *testing.T, w *rig.World, p *rig.Process) (standby int) {
	before := p.Descendants()
	p.Send("")
	p.Await("between")
	rig.Await(t, "the next command's sandbox", func() bool {
		for pid := range p.Descendants() {
			mounts, _ := os.ReadFile(fmt.Sprintf("/proc/%d/mountinfo", pid))
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			// The app's workspace is read-only, and a sandbox that is built has no capabilities.
			if _, old := before[pid]; !old && strings.Contains(string(mounts), " "+w.Path(".")+" rw,") && strings.Contains(string(status), "CapEff:\t0000000000000000") {
				standby = pid
			}
		}
		return standby != 0
	})
	return standby
}

func TestBashSandboxBuiltAheadIsUsedOnlyIfNothingChanged(t *testing.T) {
	if rig.Bare() {
		t.Skip("only namespaces are built ahead")
	}
	replace := func(t *testing.T, w *rig.World, path, text string) {
		if err := os.Rename(w.Write(path+".new", text), w.Path(path)); err != nil {
			t.Fatal(err)
		}
	}
	for name, c := range map[string]struct {
		change func(*testing.T, *rig.World)
		want   string
		kept   bool
	}{
		"a plain file is written":    {func(_ *testing.T, w *rig.World) { w.Write("b.txt", "new,") }, "plain,new,old,", true},
		"a file to hide appears":     {func(_ *testing.T, w *rig.World) { w.Write("b.key", "secret,") }, "plain,old,", false},
		"a granted file is replaced": {func(t *testing.T, w *rig.World) { replace(t, w, "~/notes", "new,") }, "plain,new,", false},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			w.Write("a.key", "secret,")
			w.Write("a.txt", "plain,")
			script := bashRun + "-- sh -c 'echo first; read line'; echo between; read line; " + bashRun + "-- sh -c 'cat *.key *.txt $0; echo shown; read line' " + w.Write("~/notes", "old,")
			p := w.StartContain(script, "--profile", "orchestrator", "--hide", "*.key", "--read", "~/notes")
			p.Await("first")
			standby := awaitStandby(t, w, p)
			c.change(t, w)
			p.Send("")
			p.Await("shown")
			if kept := rig.Alive(standby); kept != c.kept {
				t.Errorf("the sandbox that was built ahead is in use: %v, want %v", kept, c.kept)
			}
			p.Send("")
			p.Wait().OK().PrintsOnly("first\nbetween\n" + c.want + "shown")
		})
	}
}
