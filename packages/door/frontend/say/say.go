// Package say holds the rules for what goes to the person's terminal.
//
// SHarness speaks on standard error, in lines that start with its name. An error
// is one lower-case line, and its next step a "hint:" line after it. Whatever a
// policy, a file name or an app contributed is shown as text, never as control codes.
package say

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/sharness-ai/sharness-go/packages/door/text"
)

// Line writes one line of SHarness's own.
func Line(w io.Writer, format string, args ...any) {
	write(w, "sharness-ai: "+fmt.Sprintf(format, args...))
}

// Hint writes the next step after an error.
func Hint(w io.Writer, hint string) { write(w, "hint: "+hint) }

// Aside writes a line while an app may have the terminal in raw mode.
func Aside(w io.Writer, message string) {
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		fmt.Fprint(w, "\r\nsharness-ai: "+Plain(message)+"\r\n")
		return
	}
	Line(w, "%s", message)
}

func write(w io.Writer, line string) { fmt.Fprintln(w, Plain(line)) }

// Plain escapes everything that a terminal would not simply show, and marks bytes
// that are not UTF-8.
func Plain(s string) string { return strings.ReplaceAll(text.Plain(s), "\uFFFD", `\ufffd`) }

// Word returns text as one word of a shell's command line.
func Word(text string) string {
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < '+' || r > ':') && (r < '@' || r > 'Z') && (r < 'a' || r > 'z') && r != '_' && r != '='
	}) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
