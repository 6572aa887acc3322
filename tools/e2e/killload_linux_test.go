//go:build slow

package e2e

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// clerks has four writers append to the guarded ledger. Each notes in the workspace
// what the door has acknowledged, and ends at the first failure.
const clerks = `for clerk in a b c d; do
	for n in $(seq 2000); do
		echo "$clerk$n." | sharness-ai fs call POST "/v0/files$HOME/books/ledger/append" - >/dev/null 2>&1 || break
		echo "$clerk$n." >>acknowledged
	done &
done
wait; exit 3`

// awaitAcknowledged returns when the clerks are at work.
func awaitAcknowledged(t *testing.T, w *rig.World) {
	t.Helper()
	rig.Await(t, "the clerks", func() bool { return w.Exists("acknowledged") && strings.Count(w.Read("acknowledged"), "\n") >= 20 })
}

func checkLedger(t *testing.T, w *rig.World) {
	t.Helper()
	acknowledged := w.Read("acknowledged")
	ledger := w.Read("~/books/ledger")
	if !regexp.MustCompile(`^opening\n([a-d]\d+\.\n)+$`).MatchString(ledger) {
		t.Errorf("the ledger is torn:\n%s", ledger)
	}
	for entry := range strings.Lines(acknowledged) {
		if n := strings.Count(ledger, entry); n != 1 {
			t.Errorf("%q was acknowledged, and the ledger has it %d times", entry, n)
		}
	}
	if strings.Contains(acknowledged, "2000.") {
		t.Error("a clerk was never stopped")
	}
}

// onTerminal runs a script from a shell that, unlike bash, does not mend the
// terminal. It returns a function that waits for the status, and for the terminal
// to be as it was.
func onTerminal(w *rig.World, script string) (term *rig.Terminal, ended func(status int)) {
	term = w.Terminal()
	w.Write("~/launch", "echo $$ >~/pid; exec "+script)
	term.Enter(`sh -c 'was=$(stty -g); sh ~/launch; echo "status=$?."; until [ "$(stty -g)" = "$was" ]; do sleep 0.1; done; echo restored-$((6*7))'`)
	return term, func(status int) {
		term.Await("restored-42")
		term.Await(fmt.Sprintf("status=%d.", status))
	}
}

// child returns the first child of a process whose arguments start with a text.
func child(t *testing.T, w *rig.World, parent int, starts string) int {
	t.Helper()
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", parent))
	for _, thread := range threads {
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/children", parent, thread.Name())) // a thread may have ended
		for _, pid := range strings.Fields(string(children)) {
			if strings.HasPrefix(w.Read("/proc/"+pid+"/cmdline"), starts) {
				n, _ := strconv.Atoi(pid)
				return n
			}
		}
	}
	t.Fatalf("%d has no child %q", parent, starts)
	return 0
}

func TestKillUnderLoad(t *testing.T) {
	inOneMode(t)
	t.Parallel()
	for name, c := range map[string]struct {
		// lineage leads from the launcher to the victim.
		lineage   []string
		status    int
		says, log string
	}{
		"the launcher": {nil, 137, "Killed", "unfinished"},
		"pid 1":        {[]string{"sharness-ai-init"}, 137, "ended the process that supervised it", "closed"},
		"the command":  {[]string{"sharness-ai-init", "sh"}, 137, "", "closed"},
		"the door":     {[]string{"sharness-ai-fs-disk"}, 3, "sharness.fs.disk has stopped", "closed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := traced(t, world(t))
			file := guarded(w.World, appendOnly)
			t.Cleanup(func() { w.leavesNothing(t) }) // after the terminal has closed
			term, ended := onTerminal(w.World, "sharness-ai run --policy "+file+" -- sh "+w.Write("clerks", clerks))
			awaitAcknowledged(t, w.World)
			victim, _ := strconv.Atoi(strings.TrimSpace(w.Read("~/pid")))
			for _, starts := range c.lineage {
				victim = child(t, w.World, victim, starts)
			}
			if err := syscall.Kill(victim, syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			ended(c.status)
			term.Await(c.says)
			rig.Await(t, "all but tmux to end", func() bool { return len(w.processes()) == 1 })
			checkLedger(t, w.World)
			w.Sharness("log", "verify").Prints(": " + c.log + ": ")
			w.Run(file, appendEntry).OK()
		})
	}
}

// Without namespaces, what the command has detached outlives its supervisor.
func TestKillWithoutNamespacesGivesTheTerminalBack(t *testing.T) {
	inOneMode(t)
	t.Parallel()
	for name, says := range map[string]string{"launcher": "Killed", "supervisor": "ended the process that supervised it"} {
		t.Run(name, func(t *testing.T) {
			w := traced(t, world(t).On(rig.NoUserNamespaces))
			t.Cleanup(func() { w.leavesNothing(t) })
			w.Write("hold", "")
			script := w.Write("detach", `trap '' HUP; (echo detached; while [ -e hold ]; do :; done) & wait`)
			term, ended := onTerminal(w.World, "sharness-ai contain --quiet -- sh "+script)
			term.Await("detached")
			victim, _ := strconv.Atoi(strings.TrimSpace(w.Read("~/pid")))
			if name == "supervisor" {
				victim = child(t, w.World, victim, "sharness-ai-supervisor")
			}
			defer os.Remove(w.Path("hold"))
			if err := syscall.Kill(victim, syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			ended(137)
			term.Await(says)
		})
	}
}

func TestAFullAuditDiskStopsTheCommand(t *testing.T) {
	inOneMode(t)
	w := world(t)
	file, disk := guarded(w, appendOnly), w.Mkdir(w.Root+"/disk")
	// The disk is the terminal's, and is reached from here through its processes.
	term := w.On(rig.SmallDisk).With("DISK="+disk, "XDG_STATE_HOME="+disk).Terminal()
	w.Write("~/launch", "echo $$ >~/pid; exec sharness-ai run --policy "+file+" -- sh "+w.Write("clerks", clerks))
	term.Enter(`sh -c 'stty -g >~/before; sh ~/launch; s=$?; stty -g >~/after; echo "ended-$s."'`)
	awaitAcknowledged(t, w)
	filler := "/proc/" + strings.TrimSpace(w.Read("~/pid")) + "/root" + disk + "/filler"
	if err := os.WriteFile(filler, make([]byte, 2<<20), 0o666); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk did not fill: %v", err)
	}
	term.Await("ended-125.")
	term.Await("the command was stopped, because the audit log cannot be written")
	term.Await("no space left on device")
	w.Holds("~/after", w.Read("~/before"))
	checkLedger(t, w)

	outside := func(script string) string {
		w.Sh("rm -f ~/said").OK()
		w.Write("~/script", script)
		term.Enter("sh ~/script >~/saying 2>&1; echo status $? >>~/saying; mv ~/saying ~/said")
		rig.Await(t, script, func() bool { return w.Exists("~/said") })
		return w.Read("~/said")
	}
	launch := "sharness-ai run --quiet --policy " + file + " -- touch started"
	for script, want := range map[string]string{
		launch: `(?s)no space left.*XDG_STATE_HOME.*status 125`,
		"sharness-ai contain --review -- touch started": `(?s)no space left.*status 125`,
	} {
		if said := outside(script); !regexp.MustCompile(want).MatchString(said) {
			t.Errorf("%s said\n%s", script, said)
		}
	}
	w.Lacks("started")
	said := outside("rm -f " + disk + "/filler; " + launch + "; sharness-ai review; sharness-ai log verify")
	w.Holds("started", "")
	if !regexp.MustCompile(`^[^:]*review.*\n\S+: unfinished: .*\n\S+: closed: .*\nstatus 1\n$`).MatchString(said) {
		t.Errorf("want no review, the stopped session's log and the new one, got\n%s", said)
	}
}
