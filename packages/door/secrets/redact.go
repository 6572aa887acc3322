package secrets

import (
	"bytes"
	"io"
	"math/bits"
)

// Redact replaces each whole secret in text by a marker such as
// "[redacted: API key]". The result depends on text alone. With nothing to
// redact it returns its argument.
//
// A key block goes up to its END line or, if it has none, for 32 KiB.
func Redact(text []byte) []byte {
	if Find(text) == "" {
		return text
	}
	f := Filter{held: text}
	out, _ := f.advance(nil, true)
	return out
}

// Filter writes what [Redact] makes of a stream, however the stream is cut. It
// holds back only text that may turn out to be a secret: at most to the end of
// the line, or [Window] bytes in a key block.
type Filter struct {
	w    io.Writer
	held []byte // held[:done] is dealt with, and kept for the patterns' boundaries
	done int
	in   extent
	out  []byte
}

// NewFilter returns a filter that writes to w. Close it to write the last bytes.
func NewFilter(w io.Writer) *Filter { return &Filter{w: w} }

// Write takes the next piece of the stream.
func (f *Filter) Write(piece []byte) (int, error) {
	f.held = append(f.held, piece...)
	if err := f.flush(false); err != nil {
		return 0, err
	}
	return len(piece), nil
}

// Close ends the stream. It does not close the underlying writer.
func (f *Filter) Close() error { return f.flush(true) }

func (f *Filter) flush(last bool) (err error) {
	var done int
	f.out, done = f.advance(f.out[:0], last)
	drop := max(done-lookBehind, 0)
	f.held, f.done = append(f.held[:0], f.held[drop:]...), done-drop
	if len(f.out) > 0 {
		_, err = f.w.Write(f.out)
	}
	return err
}

// advance appends to out what can be decided, and returns how far that is.
func (f *Filter) advance(out []byte, last bool) (_ []byte, at int) {
	for at = f.done; ; {
		n, over := f.in.skip(f.held[at:], last)
		at += n
		if !over {
			return out, at
		}
		begin, end, s := next(f.held, at, last, func() bool { return true })
		out = append(out, f.held[at:begin]...)
		if s == nil {
			return out, begin
		}
		out = append(append(append(out, "[redacted: "...), s.Kind...), ']')
		at, f.in = end, extentOf(s)
	}
}

// next returns the first match at or after from. With no match, begin is where
// the text stops being surely clean. It gives up if mayTry, asked before each pattern is run, says no.
func next(text []byte, from int, last bool, mayTry func() bool) (begin, end int, _ *start) {
	x := index()
	for at := from; at < len(text); at++ {
		may := x.masks[0][text[at]]
		if at+2 < len(text) {
			may &= x.masks[1][text[at+1]] & x.masks[2][text[at+2]]
		}
		for ; may != 0; may &= may - 1 {
			for i := bits.TrailingZeros64(may); i < len(x.starts); i += 64 {
				s := &x.starts[i]
				if !s.begins(text[:at]) {
					continue
				}
				rest, whole := bytes.CutPrefix(text[at:], s.text)
				if !last && (whole && !s.decides(rest) || !whole && bytes.HasPrefix(s.text, rest)) {
					return at, at, nil
				}
				if !whole {
					continue
				} else if !mayTry() {
					return at, at, nil
				}
				if m := s.rest().FindIndex(rest[:min(len(rest), Window)]); m != nil {
					return at, at + len(s.text) + m[1], s
				}
			}
		}
	}
	return len(text), len(text), nil
}

// decides reports whether no more text could change what the pattern makes of
// rest. Only a key block is recognised across lines.
func (s *start) decides(rest []byte) bool {
	if len(rest) >= Window {
		return true
	}
	line, _, ended := bytes.Cut(rest, []byte("\n"))
	return ended && (string(s.text) != pemStart || !bytes.Contains(line, []byte("PRIVATE KEY")))
}
