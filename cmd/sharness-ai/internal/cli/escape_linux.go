package cli

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
)

// asText escapes all that a terminal would not simply show, but tabs and line ends.
func asText(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == '\n' || r == '\t' || strconv.IsPrint(r) && r != utf8.RuneError {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		}
		text = text[size:]
	}
	return b.String()
}

// writeTextJSON also escapes the control characters that JSON lets stand.
func writeTextJSON[T any](w io.Writer, value T) error {
	var raw, escaped bytes.Buffer
	if err := frontend.WriteJSON(&raw, value); err != nil {
		return err
	}
	for _, r := range raw.String() {
		if r == '\n' || strconv.IsPrint(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	_, err := escaped.WriteTo(w)
	return err
}
