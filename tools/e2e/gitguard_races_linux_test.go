//go:build slow

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// converse returns a function that has a shell, which evaluates its input, run a line and say what it printed.
func converse(shell *rig.Process) func(line string) string {
	heard := 0
	return func(line string) string {
		end := fmt.Sprintf("end of %d.\n", heard)
		shell.Send(line + "; echo " + strings.TrimSpace(end))
		said := shell.Await(end)[heard:]
		heard += len(said)
		return strings.TrimSuffix(said, end)
	}
}

// Git keeps a large packed-refs mapped, and once it has the lock asks stat whether that is
// still the file, by its number and time. Both sides count that way, much faster than git could.
func TestGitGuardLosesNoPackedRef(t *testing.T) {
	const count = `perl -MFcntl -e 'for (1..1500) {
		open my $kept, "<", ".git/packed-refs" or die "open: $!"; my $was = "@{[(stat $kept)[1, 9]]}";
		1 until sysopen my $lock, ".git/packed-refs.lock", O_WRONLY|O_CREAT|O_EXCL;
		if ("@{[(stat q(.git/packed-refs))[1, 9]]}" ne $was) { close $kept; open $kept, "<", ".git/packed-refs" or die "open again: $!" }
		open my $next, ">", ".git/packed-refs.new" or die; print $next 1 + <$kept>; close $next;
		rename ".git/packed-refs.new", ".git/packed-refs" or die; close $kept; unlink ".git/packed-refs.lock" or die;
		select undef, undef, undef, rand 0.0005 }'`
	w := guardedRepository(t)
	rig.Need(t, "perl")
	w.Write(".git/packed-refs", "0")
	app := w.StartContain("test -e .git/HEAD; echo ready; " + count)
	app.Await("ready")
	w.Sh(count).OK()
	app.Wait().OK()
	w.Holds(".git/packed-refs", "3000")
}

// The kernel ignores an answer that a notification overtook, but git maps as much as that answer said.
func TestGitGuardMapsAFileThatIsReplacedTwice(t *testing.T) {
	const file = ".git/packed-refs"
	w := guardedRepository(t)
	w.Write(file, "small")
	app := w.StartContain("test -e " + file + "; test -e " + file + "; echo ready; read go; exec 3<" + file + "; echo opened; read go; git -C / hash-object --stdin <&3")
	app.Await("ready")
	want := w.Sh("seq 50000 >.git/next; git hash-object .git/next; mv .git/next " + file).OK().Text()
	app.Send("go")
	app.Await("opened")
	door := doorProcess(app, "sharness-ai-fs-disk")
	if door == 0 {
		t.Fatal("the door does not run")
	}
	w.Sh(fmt.Sprint("kill -STOP ", door)).OK()
	app.Send("go")
	w.Sh(fmt.Sprintf("trap 'kill -CONT %d' EXIT; sleep 0.3; echo third >.git/next; mv .git/next %s", door, file)).OK()
	app.Wait().OK().PrintsOnly("ready\nopened\n" + want)
}

// Several readers, and one process that syncs, while the host replaces a file. Each version says how long it is.
func TestGitGuardGivesManyReadersWholeFiles(t *testing.T) {
	const (
		replace = `perl -e 'for $n (1..3000) {
			open F, ">", ".git/next"; printf F "%8d%s", $n, "x" x ($n % 97); close F; rename ".git/next", $ARGV[0] or die;
			symlink $n, "next"; rename "next", "latest"; select undef, undef, undef, rand 0.0003 }' `
		read = `perl -MIO::Handle -e 'unless (fork) { open F, ">", ".git/synced"; F->sync until -e "stop"; exit }
			for (1..3) { fork and next; until (-e "stop") {
				$latest = readlink "latest"; -x ".git/refs"; stat $ARGV[0];
				open F, "<", $ARGV[0] or $!{ESTALE} ? next : die "open: $!"; $size = -s F; sysread F, $text, 200; close F;
				$text >= $latest && $size == 8 + $text % 97 or print "at version $latest: size $size, $text\n" and exit }
			exit } 1 while wait > 0' `
	)
	for _, file := range []string{".git/refs/heads/topic", ".git/refs/tags/topic", "books/ledger"} {
		t.Run(file, func(t *testing.T) {
			w := guardedRepository(t)
			rig.Need(t, "perl")
			w.Write(file, "       0")
			script := "test -e " + file + "; echo ready; " + read + file
			var app *rig.Process
			if strings.HasPrefix(file, ".git") {
				app = w.StartContain(script)
			} else { // nothing is lent there, and requests are answered side by side
				app = w.StartRun(books(w, `,"guard":[{"path":"./books"}]`), script)
			}
			app.Await("ready")
			w.Sh(replace + file + "; touch stop").OK()
			app.Wait().OK().PrintsOnly("ready")
		})
	}
}

// Of several that open a changed file or folder at once, the first to be answered may be the last to run.
func TestGitGuardGivesNoReaderTheOldPages(t *testing.T) {
	for name, c := range map[string]struct{ change, read string }{
		"file": {"printf $n >next; mv next topic; sleep 0.06", `open F, "<", "topic" or die; sysread F, $text, 2`},
		// Two changes within a tick of the clock leave a folder one time too.
		"folder": {"rm -f *; : >$n; touch -d @1 .", `opendir D, "." or die; $text = join "", grep /\d/, readdir D`},
	} {
		t.Run(name, func(t *testing.T) {
			w := guardedRepository(t)
			rig.Need(t, "perl")
			w.Mkdir(".git/refs/tags/v")
			app := converse(w.StartContain(`readers() { perl -e 'chdir ".git/refs/tags/v"; pipe R, W; for (1..8) { fork and next; close W;
				setpriority 0, 0, $_ % 2 * 19; <R>; ` + c.read + `; print "$text\n"; exit } close W; 1 while wait > 0' | sort -u; }
				while read -r line; do eval "$line"; done`))
			for n := 10; n < 40; n++ {
				w.Sh(fmt.Sprintf("cd .git/refs/tags/v; n=%d; %s", n, c.change)).OK()
				if got := app("readers"); got != fmt.Sprintln(n) {
					t.Fatalf("the host wrote %d, and the app read:\n%s", n, got)
				}
			}
		})
	}
}
