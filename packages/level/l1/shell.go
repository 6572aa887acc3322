package l1

import (
	"fmt"
	"strings"
	"unicode/utf8"

	doortext "github.com/sharness-ai/sharness-go/packages/door/text"
)

// script is one command of a POSIX shell, on several lines.
type script struct{ lines []string }

// add adds a line of words, each of which stays one word whatever it holds.
func (s *script) add(words ...string) {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	s.code(strings.Join(quoted, " "))
}

// code adds a line that the shell expands.
func (s *script) code(line string) { s.lines = append(s.lines, line) }

func (s *script) String() string { return "exec " + strings.Join(s.lines, " \\\n  ") + "\n" }

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func isIdentifier(name string) bool {
	return name != "" && strings.Trim(name, alphanumeric+"_") == "" && (name[0] < '0' || name[0] > '9')
}

// quote returns text as one word. What a terminal would act on is spelled in
// octal, apart from a line break, which a command substitution would drop.
func quote(text string) string {
	if text != "" && strings.Trim(text, alphanumeric+"_-./:=,@+") == "" {
		return text
	}
	var b strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\'':
			b.WriteString(`'\''`)
		case r != '\n' && doortext.Unprintable(r):
			b.WriteString(`'"$(printf '`)
			for _, c := range []byte(text[:size]) {
				fmt.Fprintf(&b, `\%03o`, c)
			}
			b.WriteString(`')"'`)
		default:
			b.WriteRune(r)
		}
		text = text[size:]
	}
	return "'" + b.String() + "'"
}
