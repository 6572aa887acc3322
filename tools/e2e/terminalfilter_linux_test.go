//go:build slow

package e2e

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestTerminalKeepsTheClipboard(t *testing.T) {
	w := world(t)
	// The terminal answers in order, so once the cursor's position has come, so has any clipboard.
	w.Write("paste", `stty raw -echo; printf '\033]52;c;?\007\033[6n'; read -rd R answer; stty sane; printf %s "$answer" >pasted`)
	w.Write("copy", `printf '\033]5'; sleep 0.1; printf '2;c;%s\007' "$(printf "$1" | base64)"`)
	file := books(w, "")
	term := w.Terminal()
	for _, c := range []struct {
		launch      string
		reads, sets bool
	}{
		{"", true, true},
		{"sharness-ai contain --", false, false},
		{"sharness-ai contain --clipboard --", false, true},
		{"sharness-ai run --clipboard --policy " + file + " --", false, true},
	} {
		term.OpenClipboard("private")
		term.Enter(c.launch + ` bash -c '. ./paste; . ./copy planted'; echo ended-$((6*7))`)
		term.Await("ended-42")
		status(term, "0")
		if read, set := strings.Contains(w.Read("pasted"), "cHJpdmF0ZQ"), term.Clipboard() == "planted"; read != c.reads || set != c.sets {
			t.Errorf("under %q the app read %q, and the clipboard has %q", c.launch, w.Read("pasted"), term.Clipboard())
		}
	}
}

// concealers each leave the terminal so that it hides or garbles the next lines.
var concealers = map[string]string{
	"text to mix with":   `%0100d\033[G`,
	"invisible":          `\033[8m`,
	"black on black":     `\033[30;40m`,
	"line drawing":       `\033(0`,
	"shifted out":        `\033)0\016`,
	"an unfinished OSC":  `\033]0;`,
	"an unfinished DCS":  `\033Pq`,
	"no wrapping":        `\033[?7l\033[1;119H`,
	"below the margins":  `\033[1;2r\033[40;1H`,
	"an unfinished wrap": `\033Ptmux;\033\033`,
}

// showsPlainly reports whether the screen has text, and no attribute is in force there.
func showsPlainly(styled, text string) bool {
	before, _, found := strings.Cut(styled, text)
	return found && !strings.ContainsAny(before, "\x1b\x0e")
}

func TestTerminalShowsTheClosingLines(t *testing.T) {
	w := world(t)
	rig.Need(t, "curl")
	const line = "sharness-ai: refused unlisted.test; to allow it, add --sites unlisted.test"
	term := w.Terminal()
	for name, concealer := range concealers {
		w.Write("conceal", `printf '`+concealer+`'`)
		w.Write("~/outside", `. ./conceal; echo "`+line+`"; echo more`)
		w.Write("~/inside", `sharness-ai contain --sites listed.test -- sh -c 'curl -s https://unlisted.test; . ./conceal'; echo more`)
		for script, want := range map[string]bool{"outside": false, "inside": true} {
			term.Enter(`printf '\033c'; sh ~/` + script + `; printf '\033\\\033]2;%s\007' '` + name + script + `'; read go; printf '\033c'`)
			rig.Await(t, "the script to end", func() bool { return strings.Contains(term.Title(), name+script) })
			if showsPlainly(term.Styled(), line+"\n") != want {
				t.Errorf("%s, %s, the screen has %q", name, script, term.Styled())
			}
			term.Press("Enter")
			term.AwaitPrompt("outside>")
		}
	}
}

func TestTerminalShowsALineWhileTheAppRuns(t *testing.T) {
	w := world(t)
	rig.Need(t, "curl")
	site := w.HTTP("docs.test", rig.Text("page"))
	w.Write("conceal", `printf 'ready\033[8m\033(0\033]0;'; read go; curl -s `+site.URL)
	term := w.Terminal()
	term.Enter("sharness-ai contain --ask --resolve docs.test=127.0.0.1 -- sh conceal")
	term.Await("ready")
	term.Press("Enter")
	const line = "in another terminal: app asks"
	term.Await(line)
	if !showsPlainly(term.Styled(), line) {
		t.Errorf("the screen has %q", term.Styled())
	}
}
