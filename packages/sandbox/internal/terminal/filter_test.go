package terminal

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var (
	ordinary = []string{
		"text", "\r\n", "\t\b\a", "é”✳😀", "]52;c;aGk=", "\\", "\x0e\x0f",
		"\x1b[0m", "\x1b[38:2::1:2:3m", "\x1b[?1049h", "\x1b[?2026h", "\x1b[?2026$p", "\x1b[>1u", "\x1b[2 q", "\x1b[8;21;20t", "\x1b[1;20r",
		"\x1b7", "\x1bM", "\x1bc", "\x1b(0", "\x1b%G", "\x1b[c", "\x1b[6n", "\x1b[>0q", "\x1b[14t",
		"\x1b]0;✳ títle\a", "\x1bktitle\x1b\\", "\x1b]8;id=1;https://example.com/\x1b\\", "\x1b]11;?\a", "\x1b]9;done\a", "\x1b]9;4;1;50\a",
		"\x1b]777;notify;a;b\a", "\x1b]133;A\a", "\x1bP+q544e\x1b\\", "\x1bP$qm\x1b\\", "\x1bP0;1q#0~~-\x1b\\",
		"\x1b_Ga=T,f=100;aGk=\x1b\\", "\x1b_Gi=1,a=q,t=d;AAAA\x1b\\", "\x1b]1337;File=size=2;inline=1:aGk=\a",
	}
	settingClipboard = []string{
		"\x1b]52;c;aGk=\a", "\x1b]52;;aGk=\x1b\\", "\x1b]5522;type=write\x1b\\", "\x1b]5522;type=wdata:mime=dGV4dA==;aGk=\x1b\\", "\x1b]1337;Copy=:aGk=\a",
	}
	neverPassed = []string{
		"\x1b]52;c;?\a", "\x1b]52;?\a", "\x1b]52;c;aGk=;?\a", "\x1b]052;c;?\a", "\x1b]5\n2;c;?\a", "\x1b\x7f]52;c;?\a",
		"\x9d52;c;?\x9c", "\u009d52;c;?\u009c", "\x1b]52;c;?\x18", "\x9b", "\u009f",
		"\x1b]5522;type=read;Lg==\x1b\\", "\x1b]5522;type=write:type=read;Lg==\x1b\\", "\x1b]5522;;Lg==\a", "\x1b[?1;05522h",
		"\x1b]1337;CopyToClipboard=\a", "\x1b]50;CopyToClipboard=\a", "\x1b]1337;File=name=YQ==:aGk=\a", "\x1b]1337;File=inline=1;inline=0:aGk=\a",
		"\x1b]1337;RequestUpload=format=tgz\a", "\x1b]5113;ac=send\x1b\\", "\x1b]9;7;calc\a", "\x1b_Ga=T,t=f;L2V0Yw==\x1b\\",
		"\x1bPtmux;\x1b\x1b]52;c;aGk=\a\x1b\\", "\x1bPtmux;\x1b\x1b]2;title\x1b\x1b\\\x1b\\", "\u0090tmux;\x1b\x1b]2;title\a\u009c",
		"\x1bP\x1b]52;c;aG\x1b\\\x1bPk=\a\x1b\\", "\x1bP@kitty-cmd{}\x1b\\", "\x1bP1000p\x1b\\", "\x1bP$q;a command\x1b\\",
		"\x1b[5i", "\x1b[21t", "\x1b%@", "\x1b[?2l", "\x1b[?38h", "\x1b[8]", "\x1b[1$}", "\x1b^message\x1b\\", "\x1b}", "\x1b\\",
	}
)

func passed(clipboard bool, pieces ...string) string {
	f, all := filter{clipboard: clipboard}, []byte{}
	for _, piece := range pieces {
		all = append(all, f.pass([]byte(piece))...)
	}
	return string(all)
}

func splitAtRandom(random *rand.Rand, text string) (pieces []string) {
	for most := 1 + random.IntN(20); text != ""; {
		n := min(len(text), 1+random.IntN(most))
		pieces, text = append(pieces, text[:n]), text[n:]
	}
	return pieces
}

func TestOnlyAllowedSequencesPassUnderAnySplit(t *testing.T) {
	random := rand.New(rand.NewPCG(16, 1))
	units := slices.Concat(ordinary, settingClipboard, neverPassed)
	for range 5000 {
		var written, want string
		clipboard := random.IntN(2) == 0
		for range 1 + random.IntN(6) {
			unit := units[random.IntN(len(units))]
			written += unit
			if slices.Contains(ordinary, unit) || clipboard && slices.Contains(settingClipboard, unit) {
				want += unit
			}
		}
		if pieces := splitAtRandom(random, written); passed(clipboard, pieces...) != want {
			t.Fatalf("with clipboard %v, %q gives %q, want %q", clipboard, pieces, passed(clipboard, pieces...), want)
		}
	}
}

func TestWhatIsMalformedIsMendedOrDropped(t *testing.T) {
	for written, want := range map[string]string{
		"\x1b\x1b]52;c;aGk=\a]52;c;?\a":         "]52;c;?\a",
		"\x1b]5\x1b]52;c;aGk=\a2;c;?\a":         "2;c;?\a",
		"\xc2\x1b]52;c;aGk=\a\x9d52;c;?\a":      "\ufffd",
		"\x1b]0;a\x1b]52;c;?\ab":                "b",
		"\x1b]0;a\u009d52;c;?\a":                "\x1b]0;a52;c;?\a",
		"\x1b[3\n1mred":                         "\n\x1b[31mred",
		"\x1b[3é":                               "é",
		"\x1bPq#0\n~~\x9c":                      "\x1bPq#0~~\x1b\\",
		"\x1bP+q\x1b[1mbold":                    "\x1b[1mbold",
		"â€\u009d wrongly decoded Ð\u0090 text": "â€ wrongly decoded Ð text",
		"text\x1b]0;unfinished":                 "text",
	} {
		if got := passed(false, written); got != want {
			t.Errorf("%q gives %q, want %q", written, got, want)
		}
	}
}

// wellFormed is a second description of the output: text without C1 controls, and whole sequences.
var wellFormed = regexp.MustCompile(`^(?:[^\x1b\x{80}-\x{9f}]|\x1b\[[ -?]*[@-~]|\x1b[ -/]+[0-~]|\x1b[^ -/\[\]P_X^k\\\x1b]|` +
	`\x1b\][^\x00-\x1f\x{7f}-\x{9f}]*\a|\x1b[\]P_k][^\x00-\x1f\x{7f}-\x{9f}]*\x1b\\)*$`)

func checkOutput(t *testing.T, pieces []string) {
	t.Helper()
	got := passed(false, pieces...)
	reaches := func(start string) bool { return strings.Contains(got, start) }
	if !utf8.ValidString(got) || !wellFormed.MatchString(got) || slices.ContainsFunc([]string{"\x1b]52", "\x1b]5522", "\x1b]1337;Copy", "\x1bPt"}, reaches) ||
		got != passed(false, strings.Join(pieces, "")) || got != passed(false, got) {
		t.Fatalf("%q gives %q", pieces, got)
	}
}

func TestScrapsOfSequencesNeverJoin(t *testing.T) {
	random := rand.New(rand.NewPCG(16, 2))
	units := slices.Concat(ordinary, settingClipboard, neverPassed)
	for range 10000 {
		text := ""
		for range 1 + random.IntN(5) { // each goes into the middle of what there is
			at := random.IntN(len(text) + 1)
			text = text[:at] + units[random.IntN(len(units))] + text[at:]
		}
		checkOutput(t, splitAtRandom(random, text))
	}
}

func FuzzFilter(f *testing.F) {
	for _, unit := range slices.Concat(ordinary, settingClipboard, neverPassed) {
		f.Add(unit[:1], unit[1:])
	}
	f.Fuzz(func(t *testing.T, first, second string) { checkOutput(t, []string{first, second}) })
}

func TestASequencePassesUpToItsLimit(t *testing.T) {
	const start = "\x1bPq"
	for size, want := range map[int]int{maxSequence: maxSequence + len(endString), maxSequence + 1: 0, 3 * maxSequence: 0} {
		var f filter
		f.pass([]byte(start))
		piece := bytes.Repeat([]byte("~"), 1<<20)
		for left := size - len(start); left > 0; left -= len(piece) {
			f.pass(piece[:min(left, len(piece))])
		}
		if held, got := len(f.sequence), len(f.pass([]byte(endString))); held > maxSequence || got != want {
			t.Errorf("of %d bytes it held %d and passed %d", size, held, got)
		}
		if got := f.pass([]byte("next")); string(got) != "next" || cap(f.sequence)+cap(f.out) > 1<<20 {
			t.Errorf("afterwards it passed %q, and kept %d bytes", got, cap(f.sequence)+cap(f.out))
		}
	}
}

func TestOnlyWhatWasChangedIsReset(t *testing.T) {
	for written, want := range map[string]changes{
		"plain\r\n": 0, "\x1b]52;c;?\a": 0, "\x1b[8m": attributes, "\x0e": attributes, "\x1b(0": attributes,
		"\x1b]11;?\a\x1b]4;1;?\a": attributes, "\x1b]10;?;#000\a": attributes | colours, "\x1b]21;foreground=black\a": attributes | colours,
		"\x1b[?25;07l": attributes | modes, "\x1b[?2026h": attributes | modes, "\x1b[1;2r": attributes | modes | margins, "\x1b]8;;x\a": attributes | link,
	} {
		var f filter
		f.pass([]byte(written))
		if f.changed != want || (want == 0) != (f.changed.reset() == "") {
			t.Errorf("after %q it resets with %q", written, f.changed.reset())
		}
	}
}

func BenchmarkFilter(b *testing.B) {
	for name, line := range map[string]string{
		"text":       "ok  \tgithub.com/sharness-ai/sharness-go/packages/sandbox\t0.542s\r\n",
		"fullscreen": "\x1b[12;1H\x1b[2K\x1b[38;2;215;119;87m│\x1b[39m > some words ──────── \x1b[1mbold\x1b[22m",
	} {
		b.Run(name, func(b *testing.B) {
			var f filter
			piece := []byte(strings.Repeat(line, 4096/len(line)))
			b.SetBytes(int64(len(piece)))
			for b.Loop() {
				f.pass(piece)
			}
		})
	}
}
