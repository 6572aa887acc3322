package terminal

import (
	"bytes"
	"unicode/utf8"
)

const (
	bel = 0x07
	so  = 0x0e // shift out: to the second character set
	can = 0x18
	sub = 0x1a
	esc = 0x1b
	del = 0x7f

	c1DCS = 0x90
	c1ST  = 0x9c
	c1OSC = 0x9d
	c1End = 0xa0
)

// maxSequence bounds what a filter holds. A longer sequence is dropped. An inline image is one sequence.
const maxSequence = 32 << 20

// filter reads the command's output as ECMA-48 does, and passes on UTF-8 text and whole sequences
// that are allowed, in their 7-bit form. Since it passes on no part of a sequence, the terminal is
// never left inside one, and what is on both sides of a dropped one cannot join.
type filter struct {
	// clipboard allows the sequences that set the clipboard.
	clipboard bool
	// changed is what the sequences so far have done that could conceal a later line.
	changed changes

	state state
	// sequence is the unfinished one from its ESC on, and tooLong says that it lacks a part.
	sequence []byte
	tooLong  bool
	// partial has the first bytes of a character that the last write ended in.
	partial []byte
	out     []byte
}

type state uint8

const (
	inText          state = iota
	inEscape              // after ESC
	inControl             // after ESC [
	afterC1               // after the one-character form of ESC ] or ESC P
	inString              // after ESC ] or another opener of a string
	inStringEscape        // after an ESC there
	inWrapper             // in a DCS that has sequences for the terminal behind tmux or screen
	inWrapperEscape       // after an ESC there
)

// pass returns what the terminal may be given, now that p has come. It is valid until the next call.
func (f *filter) pass(p []byte) []byte {
	if len(f.partial) > 0 {
		p, f.partial = append(f.partial, p...), nil
	}
	f.out = emptied(f.out)
	for len(p) > 0 {
		if !utf8.FullRune(p) {
			f.partial = bytes.Clone(p)
			break
		}
		r, size := utf8.DecodeRune(p)
		if size == 1 && p[0] >= utf8.RuneSelf && p[0] < c1End { // a C1 control as one byte
			r = rune(p[0])
		}
		f.step(r)
		p = p[size:]
	}
	return f.out
}

func (f *filter) step(r rune) {
	if f.state != inText && (r == can || r == sub) {
		f.state = inText
		return
	}
	switch f.state {
	case inText:
		f.text(r)
	case inEscape, inControl:
		f.control(r)
	case afterC1:
		// These characters also occur in wrongly decoded text, which must not vanish as a string would.
		f.state = inText
		if opener := f.sequence[1]; opener == ']' && r >= '0' && r <= '9' || opener == 'P' && (r == esc || r == 't' || r == '@') {
			f.state = inString
		}
		f.step(r)
	case inString:
		f.string(r)
	case inStringEscape:
		f.stringEscape(r)
	case inWrapper, inWrapperEscape:
		f.wrapper(r)
	}
}

func (f *filter) text(r rune) {
	switch {
	case r == esc:
		f.begin(inEscape, esc)
	case r == c1OSC:
		f.begin(afterC1, esc, ']')
	case r == c1DCS:
		f.begin(afterC1, esc, 'P')
	case r == so:
		f.changed |= attributes
		f.out = append(f.out, so)
	case r < utf8.RuneSelf || r >= c1End:
		f.out = utf8.AppendRune(f.out, r)
	}
}

func (f *filter) control(r rune) {
	switch opens := f.state == inEscape && len(f.sequence) == 1; {
	case r == del:
	case r < ' ': // it acts at once, and the sequence goes on
		f.text(r)
	case r > del:
		f.state = inText
		f.text(r)
	case opens && r == '[':
		f.begin(inControl, esc, '[')
	case opens && bytes.ContainsRune([]byte("]P_X^k"), r): // ESC k is the title in screen and tmux
		f.begin(inString, esc, byte(r))
	case r < '0' || r < '@' && f.state == inControl:
		f.collect(byte(r))
	default:
		f.collect(byte(r))
		f.finish("")
	}
}

// string leaves out other controls, so that a terminal cannot find another end than this filter did.
func (f *filter) string(r rune) {
	switch {
	case r == esc:
		f.state = inStringEscape
	case r == c1ST:
		f.finish(endString)
	case r == bel && f.sequence[1] == ']':
		f.finish(bell)
	case r >= ' ' && r < del || r >= c1End:
		f.collect([]byte(string(r))...)
	}
}

func (f *filter) stringEscape(r rune) {
	switch {
	case r == '\\':
		f.finish(endString)
	case string(f.sequence) == "\x1bP" || bytes.HasPrefix(f.sequence, []byte("\x1bPtmux;")):
		f.state = inWrapper
	default: // the string never ended, and another sequence has begun
		f.begin(inEscape, esc)
		f.step(r)
	}
}

// wrapper skips the character after each ESC, since tmux's wrapper doubles the ESC of what is inside.
func (f *filter) wrapper(r rune) {
	switch {
	case r == c1ST || r == '\\' && f.state == inWrapperEscape:
		f.state = inText
	case r == esc && f.state == inWrapper:
		f.state = inWrapperEscape
	default:
		f.state = inWrapper
	}
}

func (f *filter) begin(s state, start ...byte) {
	f.state, f.sequence, f.tooLong = s, append(emptied(f.sequence), start...), false
}

func (f *filter) collect(more ...byte) {
	f.tooLong = f.tooLong || len(f.sequence)+len(more) > maxSequence
	if !f.tooLong {
		f.sequence = append(f.sequence, more...)
	}
}

func (f *filter) finish(terminator string) {
	if !f.tooLong && allowed(f.sequence, f.clipboard) {
		f.changed |= changesOf(f.sequence)
		f.out = append(append(f.out, f.sequence...), terminator...)
	}
	f.begin(inText)
}

// emptied lets go of a buffer that an image has made large.
func emptied(buffer []byte) []byte {
	if cap(buffer) > 256<<10 {
		return nil
	}
	return buffer[:0]
}
