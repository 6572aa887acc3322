package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func undo(w *rig.World, args ...string) *rig.Result {
	return w.Sharness(append([]string{"undo", "--yes"}, args...)...)
}

// reportedRun is what `changes --format json` prints.
type reportedRun struct {
	Session string
	Changes []struct{ Path, Action string }
	Held    []struct{ Path string }
}

func lastChanges(t *testing.T, w *rig.World) reportedRun {
	t.Helper()
	return decode[reportedRun](t, w.Sharness("changes", "--format", "json").OK().Stdout)
}

func TestUndoTakesBackRandomWork(t *testing.T) {
	for seed := range uint64(16) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, r := world(t), rand.New(rand.NewPCG(seed, 16))
			rig.Need(t, "perl")
			t.Cleanup(func() { w.Sh("chmod -R u+rwx ~") })
			acts := func(count int, growing bool) string { return "perl <<'END'\n" + randomActs(r, count, growing) + "END" }
			w.Sh(acts(100, true) + "\n" + acts(15, false)).OK()
			var trees []map[string]string
			var sessions []string
			for range 3 {
				trees = append(trees, snapshot(t, w.Workspace))
				w.Contain(acts(50, false) + "\necho >>notes").OK()
				sessions = append(sessions, lastChanges(t, w).Session)
			}
			last := snapshot(t, w.Workspace)
			undo(w).OK()
			sameTree(t, w.Workspace, trees[2])
			undo(w).OK() // of the undo
			sameTree(t, w.Workspace, last)
			for i := 2; i >= 0; i-- {
				undo(w, sessions[i]).OK()
				sameTree(t, w.Workspace, trees[i])
			}
		})
	}
}

func TestChangesAndUndoOfSomePaths(t *testing.T) {
	w := world(t)
	w.Sharness("undo").Exits(1).Says("no run in")
	w.Sh("mkdir src; echo one >src/a; echo two >src/b; echo moved >old; echo odd >\"$(printf 'x\\033[8m\\377')\"").OK()
	w.Contain("echo more >>src/a; rm src/b x*; mv old new; mkdir made; echo >made/file").OK().Says("7 changes in the workspace", "sharness-ai undo")
	w.Sharness("changes").OK().Prints("modified  src/a", "deleted   src/b", "renamed   old -> new", "+more", "-two", `"x\x1b[8m\xff"`).Omits("\x1b")
	w.In("src").Sharness("changes", "--names", "a").OK().Prints("modified  a").Omits("+more", "src/b")
	w.Sharness("changes", "elsewhere").Exits(1).Says(`changes nothing at "elsewhere"`)
	w.Sharness("changes", "20200101").Exits(1).Says("no run with a checkpoint")
	session := lastChanges(t, w).Session
	w.Sharness("undo").Exits(1).Says("nothing was undone", "--yes")
	undo(w, "src/", "new", "--except", "src/a").OK()
	w.Sh("cat src/a src/b old; test ! -e new").OK().PrintsOnly("one\nmore\ntwo\nmoved")
	w.Contain("true").OK().Omits("undo")
	undo(w).OK().Prints("changed nothing").Says("the last run that changed anything")
	undo(w, session).OK()
	w.Sh("cat src/a x*; test ! -e made").OK().PrintsOnly("one\nodd")
	undo(w, session).OK().Prints("is left to undo")
	w.Sharness("changes", "--list").OK().Prints(session, "undo "+session)
}

func TestThePersonsOwnEditsAreNeverLost(t *testing.T) {
	w := world(t)
	w.Write("notes", "first\n")
	w.Write(".envrc", "first\n")
	app := w.StartContain("echo app >made; mkdir folder; echo ready; read end")
	app.Await("ready")
	w.Sharness("undo", "--yes").Exits(1).Says("has not ended")
	w.Sh("echo during >>notes; echo during >>.envrc").OK()
	app.Send("end")
	app.Wait().OK().Says(".envrc")
	session := lastChanges(t, w).Session
	w.Sh("echo after >>made; echo after >folder/mine; echo after >other").OK()
	undo(w).Exits(1).Says("changed again since the run: made", "--overwrite")
	w.Holds("notes", "first\nduring\n")

	undo(w, "--overwrite").OK()
	w.Sh("cat notes folder/mine other; test ! -e made").OK().PrintsOnly("first\nafter\nafter")
	undo(w).OK()
	w.Sharness("accept", "--yes", session).OK()
	w.Sh("cat notes made .envrc").OK().PrintsOnly("first\nduring\napp\nafter\nfirst\nduring")
}

func TestTwoSessionsInOneWorkspace(t *testing.T) {
	w := world(t)
	w.Write(".envrc", "mine\n")
	w.Write("precious", "precious\n")
	first := w.StartContain("echo planted >.envrc; rm precious; echo ready; read end")
	first.Await("ready")
	// The second's checkpoint has the first one's plant, which must never pass for the person's.
	second := w.StartContain("echo second >work; echo ready; read go; echo again >>.envrc; echo done; read end")
	second.Await("ready")
	first.Send("end")
	first.Wait().OK().Says(".envrc")
	one := decode[[]reportedRun](t, w.Sharness("changes", "--list", "--format", "json").OK().Stdout)[0].Session
	second.Send("go")
	second.Await("done")
	second.Send("end")
	second.Wait().OK().Says(".envrc")
	w.Holds(".envrc", "mine\n")
	undo(w).OK().Says(one + " changed here at the same time")
	undo(w).OK()
	w.Holds(".envrc", "mine\n")
	undo(w, one, "precious").OK()
	w.Sh("cat precious work").OK().PrintsOnly("precious\nsecond")

	// What the person accepts beside a running session is not that session's doing.
	third := w.StartContain("echo ready; read end")
	third.Await("ready")
	w.Sharness("accept", "--yes", one).OK()
	third.Send("end")
	third.Wait().OK().Omits("not in your workspace")
	w.Holds(".envrc", "planted\n")
}

func TestWhatABuildRemakesIsWalkedButNotSaved(t *testing.T) {
	w := world(t)
	w.Write("package.json", "{}")
	w.Write("node_modules/x/index.js", canary)
	w.Write("target/notes", "no Cargo.toml is beside it")
	w.Contain("rm -r node_modules target").OK()
	w.Sh("! grep -r " + canary + " " + w.State("v1")).OK()
	w.Sharness("changes").OK().Prints("deleted   3 files and folders in node_modules/")
	undo(w).OK().Says("install again for node_modules")
	w.Holds("target/notes", "no Cargo.toml is beside it")
}

func TestALargeFileSurvivesDeletionByALink(t *testing.T) {
	w := world(t)
	w.Sh("truncate -s 600M large; echo end >>large").OK()
	w.Contain("rm large").OK().Says("too large to copy", w.Path("large"))
	undo(w).OK()
	w.Sh("tail -c 4 large; test $(du -k large | cut -f1) -lt 1000").OK().PrintsOnly("end")
	w.Contain("echo more >>large").OK()
	undo(w).Exits(1).Says("cannot be put back", "large")
}

func TestASecondCheckpointStoresOnlyWhatChanged(t *testing.T) {
	w := world(t)
	w.Sh("for d in $(seq 40); do mkdir $d; (cd $d; seq 100 | xargs touch; head -c 50000 /dev/urandom >data); done").OK()
	stored := func() (size int) {
		if _, err := fmt.Sscan(w.Sh("find "+w.State("v1/checkpoints/objects")+" -type f -exec cat {} + | wc -c").OK().Stdout, &size); err != nil {
			t.Fatal(err)
		}
		return size
	}
	w.Contain("true").OK()
	first := stored()
	w.Contain("true").OK()
	if second := stored(); second != first || first < 40*50000 {
		t.Fatalf("the first checkpoint has %d bytes, and an unchanged one made that %d", first, second)
	}
	w.Write("7/data", "changed")
	w.Contain("true").OK()
	if third := stored(); third-first > first/8 {
		t.Fatalf("one changed file added %d bytes to %d", third-first, first)
	}
}

func TestAFullDiskRefusesTheLaunch(t *testing.T) {
	w := world(t)
	disk := w.Mkdir(w.Root + "/disk")
	w.Sh("head -c 2000000 /dev/urandom >large; echo mine >.envrc").OK()
	r := w.On(rig.SmallDisk).With("DISK="+disk, "XDG_STATE_HOME="+disk).Sh(`
		sharness-ai contain -- touch started || echo "status $?"; test ! -e started
		sharness-ai contain --no-undo -- sh -c 'rm large; echo planted >.envrc'; cat .envrc
		sharness-ai undo --yes || echo "status $?"
		sharness-ai contain -- sh -c 'mkdir sub; head -c 2000000 /dev/urandom >sub/.envrc'; test ! -e sub/.envrc`)
	r.OK().PrintsOnly("status 125\nmine\nnothing of " + strings.Fields(r.Stdout + " . . . . . .")[5] + " is left to undo\nstatus 1")
	r.Says("no space left", "--no-undo launches", "since the run had --no-undo: large", "so it is now named")
}

func TestAFileThatIsLinkedOutsideBecomesTheWorkspacesOwn(t *testing.T) {
	for _, flag := range []string{"--quiet", "--no-undo"} {
		t.Run(flag, func(t *testing.T) {
			w := world(t)
			w.Sh("echo stored >~/store; chmod 444 ~/store; mkdir closed; ln ~/store closed/linked; chmod 555 closed; echo one >a; ln a b").OK()
			t.Cleanup(func() { w.Sh("chmod -R u+rwx ~") })
			const write = "chmod 644 closed/linked; echo more >>closed/linked; echo two >>a"
			w.Contain(write, flag).OK()
			w.Sh("cat ~/store b; stat -c %a closed").OK().PrintsOnly("stored\none\ntwo\n555")
			w.Sh("chmod 755 closed; ln -f ~/store closed/linked; " + write).OK()
			w.Holds("~/store", "stored\nmore\n")
		})
	}
}
