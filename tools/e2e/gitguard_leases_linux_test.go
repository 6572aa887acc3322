//go:build slow

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// The host changes a name that the app has just asked for, and the app looks at once.
func TestGitGuardRemembersNothingOutdated(t *testing.T) {
	const (
		file    = ".git/refs/heads/topic"
		replace = "echo newer >.git/next; mv .git/next " + file
		lock    = "(set -C; : >.git/mine.lock); "
		hook    = ".git/hooks/post-merge"
		size    = "stat -c %s " + file
	)
	w := guardedRepository(t)
	for _, c := range []struct{ name, before, host, after, want string }{
		{"replaced, then a lock", "", replace, lock + size, "6"},
		{"replaced, then a missing ref", "", replace, "test ! -e .git/refs/heads/other; " + size, "6"},
		{"replaced, then read", "cat " + file + " >/dev/null; ", replace, "cat " + file, "newer"},
		{"replaced while open", "exec 3<" + file + "; ", replace, "test -x .git/refs; " + size + "; cat " + file + " - <&3", "6\nnewer\nold"},
		{"grown in place", "", "echo more >>" + file, lock + size, "9"},
		{"removed", "", "rm " + file, lock + "test -e " + file + " || echo gone", "gone"},
		{"removed, then appended to", "", "rm " + file, "echo again >>" + file + "; cat " + file, "again"},
		{"now a folder", "", "rm " + file + "; mkdir " + file, lock + "ls -a " + file, ".\n.."},
		{"a merge begun", "test ! -e .git/MERGE_HEAD; ", "cp .git/refs/heads/main .git/MERGE_HEAD", "git rev-parse -q --verify MERGE_HEAD >/dev/null; echo merging", "merging"},
		{"a branch made", "test ! -e .git/refs/heads/other; ", "echo >.git/refs/heads/other", "test -e .git/refs/heads/other; echo there", "there"},
		{"a lock taken", "test ! -e .git/mine.lock; ", ": >.git/mine.lock", "(set -C; : >.git/mine.lock) 2>/dev/null || echo held", "held"},
		{"its folder replaced", "", "mv .git/refs/heads .git/heads; cp -r .git/heads .git/refs; rm -r .git/heads; " + replace, lock + size, "6"},
		{"a hook installed", "test ! -e " + hook + "; test ! -e " + hook + "; ", "touch " + hook, "git rev-parse HEAD >/dev/null; ls " + hook, hook},
		{"a name listed", "ls .git/refs/heads .git/refs/heads .git/refs/heads >/dev/null; ", ": >.git/refs/heads/other", "ls .git/refs/heads", "linked\nmain\nother\ntopic"},
		{"its own lock removed", "(set -C; : >.git/index.lock); ", "rm .git/index.lock", "dd conv=excl count=0 status=none of=.git/index.lock; rm .git/index.lock; echo taken", "taken"},
		{"renamed here, then grown", "mv " + file + " .git/next; : >" + file + "; ", "echo more >>.git/next", lock + "stat -c %s .git/next", "9"},
		{"a draft refused", "exec 3>.git/HEAD; stat .git/HEAD >/dev/null; (echo bad >&3) 2>/dev/null || :; stat .git/HEAD >/dev/null; exec 3>&-; ", ":", lock + "stat -c %s .git/HEAD", "21"},
		{"a lock freed", ": >.git/mine.lock; test -e .git/mine.lock; ", "rm .git/mine.lock", lock + "echo taken", "taken"},
	} {
		w.Sh("rm -rf " + hook + " .git/next .git/mine.lock .git/MERGE_HEAD .git/refs/heads/other " + file + "; echo old >" + file).OK()
		app := w.StartContain(fmt.Sprintf("test -e %s; %stest -e %[1]s; echo ready; read go; %[3]s", file, c.before, c.after))
		app.Await("ready")
		w.Sh(c.host).OK()
		app.Send("go")
		if got := app.Wait().Text(); got != "ready\n"+c.want {
			t.Errorf("%s: the app saw %q, not %q", c.name, got, c.want)
		}
	}
}

// The door hands the kernel a changed file while nothing runs. The pause gives it the time.
func TestGitGuardReadsWhatWasWrittenMeanwhile(t *testing.T) {
	const file = ".git/refs/heads/topic"
	w := guardedRepository(t)
	w.Write(file, "first")
	app := w.StartContain("while read n; do cksum <" + file + "; echo read $n.; done")
	for n, size := range []int{5, 5, 700_000, 700_000, 4096, 300_001, 0, 1, 16<<20 + 1, 41} {
		how := []string{" >" + file, " >.git/next; mv .git/next " + file}[n%2]
		want := w.Sh(fmt.Sprintf("yes %d | head -c %d%s; sleep 0.15; cksum <%s", n, size, how, file)).OK().Text()
		app.Send(fmt.Sprint(n))
		if said := app.Await(fmt.Sprintf("read %d.", n)); !strings.HasSuffix(said, fmt.Sprintf("%s\nread %d.\n", want, n)) {
			t.Fatalf("the file has the sum %s, and the app saw:\n%s", want, said)
		}
	}
	app.Wait().OK()
}

// More folders than are watched, and more events than inotify queues, while the door is stopped.
func TestGitGuardPastWhatItCanWatch(t *testing.T) {
	const sizes = "stat -c %s .git/refs/heads/*/topic .git/refs/heads/*/topic | sort -u"
	w := guardedRepository(t)
	w.Sh("for i in $(seq 150); do mkdir .git/refs/heads/$i; echo old >.git/refs/heads/$i/topic; done").OK()
	app := w.StartContain(sizes + "; test ! -e .git/MERGE_HEAD; echo ready; read go; git rev-parse -q --verify MERGE_HEAD >/dev/null; " + sizes)
	app.Await("ready")
	door := doorProcess(app, "sharness-ai-fs-disk")
	if door == 0 {
		t.Fatal("the door does not run")
	}
	w.Sh(fmt.Sprintf(`kill -STOP %d; trap 'kill -CONT %[1]d' EXIT; n=$(cat /proc/sys/fs/inotify/max_queued_events)
		while [ $n -gt 0 ]; do echo >>.git/a; echo >>.git/b; n=$((n-2)); done
		cp .git/refs/heads/main .git/MERGE_HEAD; for file in .git/refs/heads/*/topic; do echo more >>$file; done`, door)).OK()
	app.Send("go")
	app.Wait().OK().PrintsOnly("4\nready\n9")
}

// A name keeps its term when it is renamed, even into a folder for which no watch is left.
func TestGitGuardRenamesPastWhatItCanWatch(t *testing.T) {
	const from, to = ".git/refs/heads/topic", ".git/refs/heads/last/topic"
	w := guardedRepository(t)
	w.Sh("echo old >" + from + "; cd .git/refs/heads; mkdir last $(seq 150)").OK()
	app := w.StartContain("stat " + from + " .git/refs/heads/[0-9]* " + from + " >/dev/null; mv " + from + " " + to + "; exec 3<" + to +
		"; echo ready; read go; test -x .git/refs; stat -c %s " + to)
	app.Await("ready")
	w.Sh("echo newer >.git/next; mv .git/next " + to).OK()
	app.Send("go")
	app.Wait().OK().PrintsOnly("ready\n6")
}
