package secrets

import (
	"bytes"
	"iter"
	"strings"
)

// Value is the place of a secret in a text, or of one piece of it.
type Value struct {
	Begin, End int
	// Secret is where the whole secret begins. Its pieces share it.
	Secret int
}

// Values finds the secret parts of a text, and leaves out what surrounds them: a
// label such as "Bearer ", and a key block's first and last line, line breaks,
// indentation and line numbers. A value has no quote, backslash, space or control
// character, so it reads the same in JSON, in source code and in any nesting of those.
//
// Values may overlap, and are not in order.
func Values(text []byte) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		searched := 0 // for the pieces of key blocks
		for at := 0; ; {
			begin, matched, s := next(text, at, true)
			if s == nil {
				return
			}
			in := extentOf(s)
			closers := in.closers
			n, _ := in.skip(text[matched:], true)
			var more bool
			if end := matched + n; closers == nil {
				at, more = end, tokenValues(text[:end], begin, begin+s.label(text[begin:end]), yield)
			} else {
				// A block that is never closed may be any text, with other secrets in it.
				at = begin + len(s.text)
				from := at + max(bytes.Index(text[at:matched], []byte("-----")), 0)
				last := bytes.Index(text[from:end], []byte(closers[0]))
				if last >= 0 && string(s.text) == pemStart {
					end = from + last
				}
				more = blockValues(text[:end], begin, max(from, searched), last >= 0, yield)
				searched = max(searched, end)
			}
			if !more {
				return
			}
		}
	}
}

// label returns how much of a match only announces the secret.
func (s *start) label(match []byte) int {
	if !s.Label {
		return 0
	}
	return len(match) - len(bytes.TrimLeft(match[len(s.text):], `"' =:`))
}

// tokenValues yields text[at:], in as few pieces as it can.
func tokenValues(text []byte, secret, at int, yield func(Value) bool) bool {
	for end := at; end <= len(text); end++ {
		if end < len(text) && text[end] > ' ' && strings.IndexByte("\"'`\\", text[end]) < 0 {
			continue
		}
		if end > at && !yield(Value{at, end, secret}) {
			return false
		}
		at = end + 1
	}
	return true
}

// blockValues yields each run of Base64 in text[at:]. A short run counts only in a
// closed block, and not if it could be a line number.
func blockValues(text []byte, secret, at int, closed bool, yield func(Value) bool) bool {
	for at < len(text) {
		if text[at] == '\\' && at+1 < len(text) && strings.IndexByte("nrt", text[at+1]) >= 0 {
			at += 2
			continue
		} else if !isAlphanumeric(text[at]) { // a first "+" may be a diff's, and a first "/" a comment's
			at++
			continue
		}
		end := at
		for end < len(text) && (isAlphanumeric(text[end]) || text[end] == '+' || text[end] == '/') {
			end++
		}
		for end < len(text) && text[end] == '=' {
			end++
		}
		run := text[at:end]
		counts := len(run) >= shortest || closed && len(run) >= 4 && len(bytes.Trim(run, "0123456789")) > 0
		if counts && !yield(Value{at, end, secret}) {
			return false
		}
		at = end
	}
	return true
}

func isAlphanumeric(c byte) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }
