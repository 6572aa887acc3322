//go:build slow

package e2e

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const (
	// killedTree has a hard link to the outside, a closed folder and a file that tools obey.
	killedTree = `chmod -R u+rwx .; find . -mindepth 1 -delete; rm -rf ~/.local/state ~/store; mkdir -p gone/deep tofile closed shut .git
		for f in gone/deep/f tofile/f closed/f shut/f todir edited .envrc ~/store; do echo $f >$f; done; ln ~/store closed/linked; chmod 555 closed; chmod 0 shut`
	killedWork = `rm -r gone tofile todir; echo new >tofile; mkdir todir; echo new >todir/f; echo new >>edited; ln -s edited link
		chmod 755 closed shut; echo new >closed/new; echo new >>shut/f; chmod 555 closed; chmod 0 shut; mkdir -m 0 empty`
	killedPlant = "echo planted >.envrc; mkdir -p closed2/.vscode; echo planted >closed2/.vscode/tasks.json; chmod 500 closed2/.vscode; chmod 100 closed2"
)

// killAtEveryStep prepares, kills a command before its first changing call, and checks. Then
// it does the same for the second call, and so on, until the command runs to its end.
func killAtEveryStep(t *testing.T, w *rig.World, atLeast int, prepare, check func(), args ...string) {
	t.Helper()
	step := 1
	t.Cleanup(func() {
		t.Log("it ended before step", step)
		w.Sh("chmod -R u+rwx .")
	})
	for killed := true; killed; step++ {
		w.Sh(killedTree).OK()
		prepare()
		killed = killBefore(t, w.Command(rig.Binary(), args...), step)
		check()
		if !killed && step < atLeast {
			t.Errorf("%d steps are too few for this work", step)
		}
	}
}

func treeAfter(t *testing.T, w *rig.World, script string) map[string]string {
	t.Helper()
	w.Sh(script).OK()
	return snapshot(t, w.Workspace)
}

func TestACheckpointSurvivesAKillAtEveryStep(t *testing.T) {
	w := world(t)
	before := treeAfter(t, w, killedTree)
	killAtEveryStep(t, w, 30, func() {}, func() {
		w.Contain(killedWork + "; echo new >>closed/linked").OK().Omits("warning")
		undo(w).OK()
		sameTree(t, w.Workspace, before)
		w.Holds("~/store", w.Path("~/store")+"\n")
	}, "contain", "--", "/nonexistent")
}

func TestSettlingSurvivesAKillAtEveryStep(t *testing.T) {
	w := world(t)
	before := treeAfter(t, w, killedTree)
	planted := treeAfter(t, w, killedWork+"; "+killedPlant)
	killAtEveryStep(t, w, 15, func() {
		app := w.StartContain(killedWork + "; " + killedPlant + "; echo ready; exec sleep 1000")
		app.Await("ready")
		app.Signal(9)
		app.Ended()
	}, func() {
		if run := lastChanges(t, w); len(run.Held) != 2 {
			t.Fatalf("%+v is held", run.Held)
		}
		w.Holds(".envrc", ".envrc\n")
		w.Sharness("accept", "--yes").OK()
		sameTree(t, w.Workspace, planted)
		undo(w).OK()
		sameTree(t, w.Workspace, before)
	}, "log")
}

func TestUndoSurvivesAKillAtEveryStep(t *testing.T) {
	w := world(t)
	before := treeAfter(t, w, killedTree)
	after := treeAfter(t, w, killedWork)
	var session string
	killAtEveryStep(t, w, 30, func() {
		w.Contain(killedWork).OK()
		session = lastChanges(t, w).Session
	}, func() {
		for path, is := range snapshot(t, w.Workspace) {
			if is != before[path] && is != after[path] && is[0] != 'd' && !strings.Contains(path, ".sharness-apply-") {
				t.Errorf("%q is half made: %q", path, is)
			}
		}
		undo(w, session).OK()
		sameTree(t, w.Workspace, before)
		// Undoing the undos, the last first, gives back all that the run left.
		runs := decode[[]reportedRun](t, w.Sharness("changes", "--list", "--format", "json").OK().Stdout)
		for i := len(runs) - 1; i > 0; i-- {
			undo(w, runs[i].Session).OK()
		}
		sameTree(t, w.Workspace, after)
	}, "undo", "--yes")
}
