//go:build slow

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// twiceAtOnce runs a script twice side by side, with $1 as 1 and 2: in one sandbox, and then in two.
func twiceAtOnce(t *testing.T, guard, prepare, script, check, want string) {
	for _, sandboxes := range []int{1, 2} {
		t.Run(fmt.Sprint(sandboxes, " sandboxes"), func(t *testing.T) {
			w := mountingWorld(t)
			rig.Need(t, "sqlite3")
			rig.Need(t, "python3")
			w.Mkdir("books")
			w.Write("script", script)
			w.Sh(prepare).OK()
			file := books(w, guard)
			if sandboxes == 1 {
				w.Run(file, "sh -e script 1 & sh -e script 2; wait $!", "--best-effort").OK()
			} else {
				var apps []*rig.Process
				for n := range 2 {
					apps = append(apps, w.StartRun(file, fmt.Sprint("ls books; echo ready; read go; sh -e script ", n+1), "--best-effort"))
					apps[n].Await("ready")
				}
				apps[0].Send("go")
				apps[1].Send("go")
				apps[0].Wait().OK()
				apps[1].Wait().OK()
			}
			w.Sh(check).OK().PrintsOnly(want)
		})
	}
}

func TestMountKeepsEveryRowOfTwoSQLiteWriters(t *testing.T) {
	t.Parallel()
	for name, pragma := range map[string]string{"synced": "", "unsynced": "PRAGMA synchronous = OFF;"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			twiceAtOnce(t, guardBooks, "", `(echo '`+pragma+`CREATE TABLE IF NOT EXISTS t (n, pad);'; seq -f 'INSERT INTO t VALUES (%g, zeroblob(500));' 50) |
				sqlite3 -bail -cmd '.timeout 60000' books/db`, "sqlite3 books/db 'PRAGMA integrity_check; SELECT count(*) FROM t'", "ok\n100")
		})
	}
}

func TestMountKeepsEveryCountUnderALock(t *testing.T) {
	t.Parallel()
	const (
		add    = `echo $(($(cat books/n) + 1)) >books/n`
		python = `python3 -c 'import fcntl; f = open("books/n", "r+"); fcntl.lockf(f, fcntl.LOCK_EX, 1); n = int(f.read()); f.seek(0); f.write(str(n + 1)); f.close()'`
	)
	for name, c := range map[string]struct{ guard, step string }{
		"flock":                     {guardBooks, "flock books/lock sh -c '" + add + "'"},
		"flock, on the file itself": {guardBooks, "(flock 9; " + add + ") 9<>books/n"},
		"flock, on a single file":   {`,"guard":[{"path":"./books/n"}]`, "flock books/n sh -c '" + add + "'"},
		"a lock file":               {guardBooks, "(flock 9; " + add + ") 9>books/lock"},
		"fcntl":                     {guardBooks, python},
		"mkdir":                     {guardBooks, "until mkdir books/lock 2>/dev/null; do :; done; " + add + "; rmdir books/lock"},
		"O_EXCL":                    {guardBooks, "until (set -C; : >books/lock) 2>/dev/null; do :; done; " + add + "; rm books/lock"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			twiceAtOnce(t, c.guard, "echo 0 >books/n", "for i in $(seq 20); do "+c.step+"; done", "cat books/n", "40")
		})
	}
}

func TestMountGivesAnErrorWhereAWriteWouldBeLost(t *testing.T) {
	const open = `import fcntl, os; a = os.open("books/f", os.O_RDWR); `
	for name, c := range map[string]struct{ script, kept string }{
		"two unsaved edits":       {open + `b = os.open("books/f", os.O_RDWR); os.pwrite(a, b"A", 0); os.pwrite(b, b"B", 1); os.close(a); os.close(b)`, "Ald"},
		"an edit and an append":   {open + `b = os.open("books/f", os.O_WRONLY | os.O_APPEND); os.write(a, b"A"); os.write(b, b"+"); os.write(a, b"B")`, "old+"},
		"a lock on old content":   {`import fcntl; r = open("books/f"); open("books/f", "w").write("new"); fcntl.flock(r, fcntl.LOCK_EX)`, "new"},
		"an append after a move":  {`import os; a = os.open("books/f", os.O_WRONLY | os.O_APPEND); os.rename("books/f", "books/g"); os.write(a, b"+")`, "old"},
		"a shared mapping of WAL": {`import sqlite3; c = sqlite3.connect("books/.db"); c.execute("PRAGMA journal_mode = WAL"); c.execute("CREATE TABLE t (n)")`, "old"},
	} {
		t.Run(name, func(t *testing.T) {
			w := mountingWorld(t)
			rig.Need(t, "python3")
			w.Write("books/f", "old")
			w.Write("script", c.script)
			w.Run(books(w, guardBooks), "python3 script").Fails().Says("Error")
			w.Sh("cat books/*").OK().PrintsOnly(c.kept)
			w.Sh("rm -r books; mkdir books; printf old >books/f; python3 script").OK()
		})
	}
}

func TestMountedFileFollowsOtherWriters(t *testing.T) {
	w := mountingWorld(t)
	w.Write("books/f", "......")
	app := w.StartRun(books(w, guardBooks), `exec 3<>books/f; printf a >&3; cat books/f; echo; printf + >>books/f; echo ready; read go; printf b >&3; exec 3>&-`)
	app.Await("ready")
	w.Sh("printf host >>books/f").OK()
	app.Send("go")
	app.Wait().OK().PrintsOnly("a.....\nready")
	w.Holds("books/f", "ab....+host")
}

func TestMountReplacesNoFileThatTheHostIsWriting(t *testing.T) {
	w := mountingWorld(t)
	file, changes := books(w, guardBooks), []string{"echo new >books/log", "mv books/log books/moved"}
	w.Mkdir("books")
	host := w.Start("sh", "-c", "exec 3>>books/log; echo ready; read go; echo host >&3")
	host.Await("ready")
	w.Run(file, "echo app >>books/log\n"+eachFails(changes...)).OK().PrintsOnly("").Says("open for writing")
	host.Send("go")
	host.Wait().OK()
	w.Holds("books/log", "app\nhost\n")
	w.Run(file, strings.Join(changes, "\n")).OK()
}
