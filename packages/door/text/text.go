// Package text makes strings from an untrusted peer fit for a log or a terminal.
package text

import (
	"strconv"
	"strings"
)

// Clip returns s as valid UTF-8, cut to about most bytes.
func Clip(s string, most int) string {
	if len(s) > most {
		s = s[:most] + "..."
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

// Plain spells out every character that a terminal would act on or hide.
func Plain(s string) string {
	var b strings.Builder
	for _, r := range s {
		if strconv.IsPrint(r) {
			b.WriteRune(r)
			continue
		}
		quoted := strconv.QuoteRune(r)
		b.WriteString(quoted[1 : len(quoted)-1])
	}
	return b.String()
}

// Unprintable is true of what a terminal would act on or hide, and of the mark for bytes that are not UTF-8.
func Unprintable(r rune) bool { return !strconv.IsPrint(r) || r == '\uFFFD' }
