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
// Values may overlap, and are not in order. Each place that begins like a secret costs
// a regular expression's run. mayTry is asked before each, and the search ends if it says no.
func Values(text []byte, mayTry func() bool) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		searched := 0 // for the pieces of key blocks
		closers := map[string]int{}
		for at := 0; ; {
			begin, matched, s := next(text, at, true, mayTry)
			if s == nil {
				return
			}
			var more bool
			if in := extentOf(s); in.closers == nil {
				n, _ := in.skip(text[matched:], true)
				at = matched + n
				more = tokenValues(text[:at], begin, begin+s.label(text[begin:at]), yield)
			} else {
				// A block that is never closed may be any text, with other secrets in it.
				at = begin + len(s.text)
				from, closer := at+max(bytes.Index(text[at:matched], []byte("-----")), 0), in.closers[0]
				if closers[closer] < from { // else the last search holds, so no byte is searched twice
					before, _, _ := bytes.Cut(text[from:], []byte(closer))
					closers[closer] = from + len(before)
				}
				end := min(matched+maxBlock, len(text))
				closed := closers[closer]+len(closer) <= end
				if closed {
					end = closers[closer]
				}
				if closed && in.run {
					end += len(closer)
				}
				end, in.closers = max(end, searched), nil
				n, _ := in.skip(text[end:], true)
				more = blockValues(text[:end+n], begin, max(from, searched), closed, yield)
				searched = end + n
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
