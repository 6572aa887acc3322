//go:build slow

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const guardBooks = `,"guard":[{"path":"./books"}]`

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

// Several readers, and one process that syncs, while the host replaces a file. Each version says how long it is.
func TestMountGivesManyReadersWholeFiles(t *testing.T) {
	const (
		replace = `perl -e 'for $n (1..3000) {
			open F, ">", "books/next"; printf F "%8d%s", $n, "x" x ($n % 97); close F; rename "books/next", $ARGV[0] or die;
			symlink $n, "next"; rename "next", "latest"; select undef, undef, undef, rand 0.0003 }' `
		read = `perl -MIO::Handle -e 'unless (fork) { open F, ">", "books/synced"; F->sync until -e "stop"; exit }
			for (1..3) { fork and next; until (-e "stop") {
				$latest = readlink "latest"; stat $ARGV[0];
				open F, "<", $ARGV[0] or $!{ESTALE} ? next : die "open: $!"; $size = -s F; sysread F, $text, 200; close F;
				$text >= $latest && $size == 8 + $text % 97 or print "at version $latest: size $size, $text\n" and exit }
			exit } 1 while wait > 0' `
	)
	const file = "books/ledger"
	w := mountingWorld(t)
	rig.Need(t, "perl")
	w.Write(file, "       0")
	app := w.StartRun(books(w, guardBooks), "test -e "+file+"; echo ready; "+read+file)
	app.Await("ready")
	w.Sh(replace + file + "; touch stop").OK()
	app.Wait().OK().PrintsOnly("ready")
}

// Of several that open a changed file or folder at once, the first to be answered may be the last to run.
func TestMountGivesNoReaderTheOldPages(t *testing.T) {
	for name, c := range map[string]struct{ change, read string }{
		"file": {"printf $n >next; mv next topic", `open F, "<", "topic" or die; sysread F, $text, 2`},
		// Two changes within a tick of the clock leave a folder one time too.
		"folder": {"rm -f *; : >$n; touch -d @1 .", `opendir D, "." or die; $text = join "", grep /\d/, readdir D`},
	} {
		t.Run(name, func(t *testing.T) {
			w := mountingWorld(t)
			rig.Need(t, "perl")
			w.Mkdir("books/v")
			app := converse(w.StartRun(books(w, guardBooks), `readers() { perl -e 'chdir "books/v"; pipe R, W; for (1..8) { fork and next; close W;
				setpriority 0, 0, $_ % 2 * 19; <R>; `+c.read+`; print "$text\n"; exit } close W; 1 while wait > 0' | sort -u; }
				while read -r line; do eval "$line"; done`))
			for n := 10; n < 40; n++ {
				w.Sh(fmt.Sprintf("cd books/v; n=%d; %s", n, c.change)).OK()
				if got := app("readers"); got != fmt.Sprintln(n) {
					t.Fatalf("the host wrote %d, and the app read:\n%s", n, got)
				}
			}
		})
	}
}
