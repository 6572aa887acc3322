//go:build slow

package e2e

import (
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// Awaited texts are computed, as in $((6*7)), so that a command's echo is not taken for its output.

const containBash = `sharness-ai contain --env 'PS1=inside> ' -- bash --norc`

// status returns to the outer shell, and checks the last command's status.
func status(term *rig.Terminal, want string) {
	term.AwaitPrompt("outside>")
	term.Enter(`echo "status $?."`)
	term.Await("status " + want + ".")
	term.Enter("clear")
	term.AwaitGone("status")
}

func TestTerminalResize(t *testing.T) {
	term := world(t).Terminal()
	term.Enter(`sharness-ai contain -- bash -c 'trap "stty size" WINCH; stty size; while sleep 0.1; do :; done'`)
	term.Await("40 120")
	term.Resize(100, 33)
	term.Await("33 100")
}

func TestTerminalInterrupt(t *testing.T) {
	term := world(t).Terminal()
	term.Enter(`sharness-ai contain -- sh -c 'echo ready-$((6*7)); exec sleep 1000'`)
	term.Await("ready-42")
	term.Press("C-c")
	status(term, "130")

	term.Enter(`sharness-ai contain -- sh -c 'trap "exit 9" INT; echo ready-$((6*7)); while :; do sleep 0.1; done'`)
	term.Await("ready-42")
	term.Press("C-c")
	status(term, "9")

	term.Enter(`sharness-ai contain -- sh -c 'echo ready-$((6*7)); exec sleep 1000' </dev/null | cat`)
	term.Await("ready-42")
	term.Press("C-c")
	status(term, "130")
}

func TestTerminalSuspendAndResume(t *testing.T) {
	term := world(t).Terminal()
	term.Enter(`sharness-ai contain -- sh -c 'echo ready-$((6*7)); read word; kill -TSTP 0; echo "got-$word"; exit 5'`)
	term.Await("ready-42")
	term.Press("C-z")
	status(term, "148")
	term.Enter("fg")
	term.Await("sharness-ai contain")
	term.Enter("word")
	status(term, "148") // it suspended itself, as full-screen programs do
	term.Enter("fg")
	term.Await("got-word")
	status(term, "5")
}

func TestTerminalDevTTY(t *testing.T) {
	w := world(t)
	w.Write("ask", `echo "ask-$((6*7))" >/dev/tty; read answer </dev/tty; echo "got-$answer"`)
	w.Write("password", `stty -echo </dev/tty; . ./ask; stty echo </dev/tty`)
	term := w.Terminal()
	for _, line := range []string{
		"sharness-ai contain -- sh ask",
		"sharness-ai contain -- sh ask | cat",
		"echo piped | sharness-ai contain -- sh ask",
		"echo piped | sharness-ai contain -- sh password | cat",
		"sh ask | sharness-ai contain -q -- cat", // the keys are for a program outside
	} {
		term.Enter(line)
		term.Await("ask-42")
		term.Enter("typed")
		term.Await("got-typed")
		status(term, "0")
	}
}

func TestTerminalJobControl(t *testing.T) {
	term := world(t).Terminal()
	term.Enter(containBash)
	term.AwaitPrompt("inside>")
	term.Enter(`sh -c 'echo ready-$((6*7)); exec sleep 1000'`)
	term.Await("ready-42")
	term.Press("C-z")
	term.Await("Stopped")
	term.AwaitPrompt("inside>")
	term.Enter("bg; jobs")
	term.Await("Running")
	term.Enter(`kill %1; wait %1; echo "job $?."`)
	term.Await("job 143.")
	term.Enter("exit 3")
	status(term, "3")
}

func TestTerminalFullScreenEditor(t *testing.T) {
	w := world(t)
	rig.Need(t, "vi")
	w.Write("notes", "first-line\n")
	term := w.Terminal()
	term.Enter("sharness-ai contain -- vi notes")
	term.Await("first-line\n~")
	term.Type("osecond-line")
	term.Await("second-line")
	term.Press("Escape", "C-z")
	status(term, "148")
	term.Enter("fg")
	term.Await("second-line\n~")
	term.Enter(":wq")
	status(term, "0")
	w.Holds("notes", "first-line\nsecond-line\n")
}

func TestTerminalIsRestoredOnEveryExit(t *testing.T) {
	w := world(t)
	term := w.Terminal()
	for _, c := range []struct{ arguments, status string }{
		{`-- sh -c 'stty raw -echo'`, "0"},
		{`-- sh -c 'stty raw -echo; kill -KILL $$'`, "137"},
		{`--timeout 1 -- sh -c 'stty raw -echo; sleep 1000'`, "124"},
		{`-- sh -c 'stty raw -echo; touch raw; exec sleep 1000'`, "143"},
		{`-- no-such-program`, "127"},
		{`--workspace / -- true`, "125"},
	} {
		// A shell of its own compares, since bash mends the terminal by itself.
		w.Write("~/launch", "echo $$ >~/pid; exec sharness-ai contain "+c.arguments)
		term.Enter(`sh -c 'stty -g >~/before; sh ~/launch; s=$?; stty -g >~/after; echo ended-$s; exit $s'`)
		if c.status == "143" {
			rig.Await(t, "the command to start", func() bool { return w.Exists("raw") })
			w.Sh(`kill -TERM "$(cat ~/pid)"`).OK()
		}
		term.Await("ended-" + c.status)
		status(term, c.status)
		w.Holds("~/after", w.Read("~/before"))
	}
}
