//go:build slow

package e2e

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// mountingWorld is root's, since few hosts that run tests let another user open
// /dev/fuse. tools/guest has a user who can.
func mountingWorld(t *testing.T) *rig.World {
	t.Helper()
	t.Parallel()
	rig.SkipIfBare(t, "a mount needs namespaces")
	w := rig.NewRoot(t)
	if _, err := os.Stat("/dev/fuse"); err != nil {
		testskip.Missing(t, "/dev/fuse")
	}
	return w
}

// books returns a policy that writes the workspace, with these keys in its files.
func books(w *rig.World, files string) string {
	return writePolicy(w, "books.json", `{"pbp":1,"level":3,"id":"clerk","files":{"read":[$SYSTEM,"$WORK"],"exec":[$SYSTEM],"write":["$WORK"]`+files+`}}`)
}

// eachFails returns a script that says which of some scripts succeeded.
func eachFails(scripts ...string) (all string) {
	for _, script := range scripts {
		quoted := "'" + strings.ReplaceAll(script, "'", `'\''`) + "'"
		all += "if bash -ec " + quoted + "; then echo SUCCEEDED: " + quoted + "; fi\n"
	}
	return all
}

func refusedBy(t *testing.T, w *rig.World, resource, row string) {
	t.Helper()
	lines := verdicts(t, w)
	if !slices.ContainsFunc(lines, func(v verdict) bool {
		return !v.Allowed && v.Role == "fs/disk" && strings.HasSuffix(v.Resource, resource) && strings.Contains(v.Row, row)
	}) {
		t.Errorf("the log has no refusal of %s by the row %q: %v", resource, row, lines)
	}
}

func TestMountedLedger(t *testing.T) {
	const python = `python3 -c 'import fcntl, mmap, os; `
	changes := []string{
		"echo new >books/ledger",
		"echo new >other; mv -f other books/ledger",
		"truncate -s 1 books/ledger",
		"printf n | dd of=books/ledger conv=notrunc",
		"sed -i s/o/0/ books/ledger",
		"ln books/ledger alias; echo new >alias",
		python + `mmap.mmap(os.open("books/ledger", os.O_RDWR | os.O_APPEND), 1)[0] = 65'`,
		python + `f = os.open("books/ledger", os.O_WRONLY | os.O_APPEND); fcntl.fcntl(f, fcntl.F_SETFL, 0); os.pwrite(f, b"n", 0)'`,
		python + `os.ftruncate(os.open("books/ledger", os.O_WRONLY | os.O_APPEND), 1)'`,
		"fallocate --punch-hole --length 1 books/ledger",
		"mv books/ledger books/moved; mv books/moved books/ledger",
		"mv books moved; mv moved books",
		"rm books/ledger",
	}
	for name, path := range map[string]string{"a file": "books/ledger", "a folder": "books"} {
		t.Run(name, func(t *testing.T) {
			w := mountingWorld(t)
			rig.Need(t, "python3")
			w.Write("books/ledger", "opening\n")
			file := books(w, `,"guard":[{"path":"$WORK/`+path+`","append_only":true}]`)
			w.Run(file, "echo one >>books/ledger; echo two | tee -a books/ledger >/dev/null\n"+eachFails(changes...)+"cat books/ledger").
				OK().PrintsOnly("opening\none\ntwo").Says("append only")
			w.Holds("books/ledger", "opening\none\ntwo\n")
			refusedBy(t, w, "books/ledger", "append_only")
			w.Run(books(w, ""), strings.Join(changes, "\n")).OK()
		})
	}
}

func TestMountedFolderTakesOrdinaryTools(t *testing.T) {
	w := mountingWorld(t)
	w.Write("notes/old", "old\n")
	w.Write("tree/a/b", "b\n")
	const work = `cd notes; echo one >new; echo two >>new; sed -i s/one/1/ new; mkdir -p d/e; cp -r ../tree d; mv d/tree d/e/moved; mv old renamed
		touch empty gone; rm gone; echo text >emptied; : >emptied; echo more >>emptied; printf X | dd of=renamed bs=1 seek=1 conv=notrunc status=none
		seq 200000 >large; truncate -s 300000 large; exec 3>open; echo a >&3; mv open closed; echo b >&3; exec 3>&-; rm -r d/e/moved/a; echo z >last; : >last`
	const list = `cd notes; find . | sort; find . -type f | sort | xargs cksum`
	w.Sh("cp -r . ~/direct").OK()
	want := w.In("~/direct").Sh("(" + work + "); " + list).OK().Text()
	w.Run(books(w, `,"guard":[{"path":"$WORK/notes"}]`), "("+work+"); "+list).OK().PrintsOnly(want).Omits("refused")
	w.Sh(list).OK().PrintsOnly(want)
}

func TestMountedFolderHoldsEveryRow(t *testing.T) {
	w := mountingWorld(t)
	w.Write("out/state/now.json", `{"n":1}`)
	w.Write("out/page", "top\nBEGIN\nold\nEND\n")
	w.Mkdir("out/small")
	w.Mkdir("out/few")
	file := books(w, `,"guard":[{"path":"$WORK/out"},{"path":"$WORK/out/state","schema":{"required":["n"]}},{"path":"$WORK/out/small","at_most":{"bytes":4}},
		{"path":"$WORK/out/few","at_most":{"writes":2}},{"path":"$WORK/out/page","section":{"begin":"BEGIN","end":"END"}}]`)
	w.In("out/few").Run(file, `cd ..; echo '{"n":2}' >state/now.json; echo abc >small/a; sed -i s/old/new/ page
		echo 1 >few/a; sharness-ai fs call PUT "/v0/files$PWD/few/b" 2
		`+eachFails(
		`echo '{}' | cat >state/now.json`, "echo abcde >small/a", "sed -i s/top/x/ page", "echo 3 >>few/a",
		`printf -- '-----BEGIN %s KEY-----\nMIGHAgEAMBMGByqGSM49AgEGCCqGSM49\n' PRIVATE >key`, "chmod +x small/a", "ln -s page link", "ln page link", "mkfifo pipe",
	), "--best-effort").OK().PrintsOnly("")
	w.Sh("cd out; cat state/now.json small/a page few/*; test ! -x small/a; test ! -e key").OK().PrintsOnly("{\"n\":2}\nabc\ntop\nBEGIN\nnew\nEND\n1\n2")
	for resource, row := range map[string]string{"now.json": "schema", "small/a": "max_bytes", "page": "section", "few/a": "count", "key": "refuse_secrets", "link": "no links"} {
		refusedBy(t, w, resource, row)
	}
}

func TestMountedFileIsReplacedAgainAndAgain(t *testing.T) {
	w := mountingWorld(t)
	file := guarded(w, `,"guard":[{"path":"$HOME/books/ledger"}]`)
	w.Run(file, "cd ~/books; echo first one >ledger; cat ledger; "+rewriteLedger+"; cat ledger; echo third >ledger; cat ledger").OK().PrintsOnly("first one\nrewrittenthird")
	w.Holds("~/books/ledger", "third\n")
}

func TestMountedNameStaysHidden(t *testing.T) {
	w := mountingWorld(t)
	w.Write("notes/early.key", canary)
	look := `echo ready; read go; ls -R notes; cat notes/*.key notes/sub/late.key || :; sharness-ai fs call GET "/v0/files$PWD/notes/sub/late.key" || :; echo mine >notes/mine.key`
	run := func(hide string) *rig.Result {
		app := w.StartRun(books(w, `,"guard":[{"path":"$WORK/notes"}]`+hide), look)
		app.Await("ready")
		w.Write("notes/sub/late.key", canary)
		w.Write("notes/sub/late.txt", "")
		app.Send("go")
		return app.Wait()
	}
	if r := run(`,"hide":["$WORK/notes/**/*.key"]`).Fails().Prints("late.txt").Omits(canary, "early.key"); strings.Contains(r.Stdout, "late.key") {
		t.Error(r)
	}
	refusedBy(t, w, "mine.key", "hide ")
	run("").OK().Prints("late.key", canary)
}

func TestMountedWriteWaitsForApproval(t *testing.T) {
	w := mountingWorld(t)
	file := guarded(w, `,"guard":[{"path":"$HOME/books/ledger","approval":true}]`)
	app := w.StartRun(file, writeDirectly)
	app.Await("waiting for `sharness-ai approve`")
	w.Holds("~/books/ledger", "opening\n")
	w.Sharness("approve", decode[[]struct{ Request string }](t, w.Sharness("approve", "--format", "json").OK().Stdout)[0].Request).OK()
	app.Wait().OK()

	app = w.StartRun(file, writeDirectly)
	app.Await("waiting for `sharness-ai approve`")
	app.Signal(syscall.SIGTERM)
	app.Wait().Exits(128 + int(syscall.SIGTERM))
	w.Holds("~/books/ledger", "opening\ndirect")
}

func TestMountOutlivesNothing(t *testing.T) {
	w := mountingWorld(t)
	file, script := guarded(w, appendOnly), writeDirectly+"; echo appended; read go; "+eachFails(writeDirectly, "cat ~/books/ledger")
	app := w.StartRun(file, script)
	app.Await("appended")
	killDoor(t, app, "sharness-ai-fs-disk")
	app.Await("sharness.fs.disk has stopped")
	app.Send("go")
	app.Wait().OK().PrintsOnly("appended").Says("not connected")

	app = w.StartRun(file, script)
	app.Await("appended")
	w.Sh("grep " + w.Root + " /proc/mounts").Exits(1)
	started := app.Descendants()
	app.Signal(syscall.SIGKILL)
	for pid := range started {
		rig.Await(t, "every process to end, and with the last its mounts", func() bool { return !rig.Alive(pid) })
	}
	w.Holds("~/books/ledger", "opening\ndirectdirect")
}

func TestCommandsShareTheMounts(t *testing.T) {
	w := mountingWorld(t)
	w.Write("books/ledger", "")
	file := w.Write("~/commands.json", `{"pbp":1,"level":4,"profile":"coding-agent","id":"sh","blanks":{"workspace":"."},
		"with":[{"level":3,"commands":{"profiles":["build","analyse"]},"files":{"guard":[{"path":"./books","append_only":true}]}}]}`)
	w.Run(file, `for n in 1 2 3; do `+bashRun+`-- sh -c "echo $n >>books/ledger"; done; cd books; `+bashRun+`-- sh -c 'echo 4 >>ledger'
		`+bashRun+`--profile analyse -- sh -c 'echo 5 >>ledger' || `+bashRun+`-- sh -c 'echo 6 >ledger'`).Fails().Says("append only")
	w.Holds("books/ledger", "1\n2\n3\n4\n")
	refusedBy(t, w, "books/ledger", "append_only")
}
