package relay

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/net/internal/sniff"
	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
)

// peekHead returns the lines up to and including the first empty one, unread.
// Once they have begun, the rest must come in good time.
func peekHead(conn *stream.Conn) ([]byte, error) {
	held, err := conn.Peek(0)
	for lineStart, hurried := 0, false; err == nil; {
		length := bytes.IndexByte(held[lineStart:], '\n')
		switch {
		case length == 0, length == 1 && held[lineStart] == '\r':
			return held[:lineStart+length+1], nil
		case length > 0:
			lineStart += length + 1
			continue
		case !hurried:
			hurried = true
			conn.Hurry()
			defer conn.Relax()
		}
		if held, err = conn.Peek(len(held)); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
	}
	return nil, err
}

var parsers = sync.Pool{New: func() any { return bufio.NewReader(nil) }}

// parse runs one of net/http's readers on a head alone.
func parse[T any](head []byte, read func(*bufio.Reader) (T, error)) (T, error) {
	r := parsers.Get().(*bufio.Reader)
	defer parsers.Put(r)
	r.Reset(bytes.NewReader(head))
	defer r.Reset(nil)
	return read(r)
}

// appendFields appends the fields that keep wants, each with CRLF, and the empty
// line. It refuses lines that servers read in different ways: folded ones, and
// those with a bare CR or with a space before the colon.
func appendFields(out, fields []byte, keep func(name, value []byte) bool) ([]byte, error) {
	for line := range bytes.Lines(fields) {
		if line = trimLineEnd(line); len(line) == 0 {
			break
		}
		name, value, ok := bytes.Cut(line, []byte(":"))
		if !ok || !sniff.IsToken(name) || bytes.ContainsAny(value, "\r\x00") {
			return nil, fmt.Errorf("%w in a header line", ErrMalformed)
		}
		if keep(name, bytes.Trim(value, " \t")) {
			out = append(append(out, line...), "\r\n"...)
		}
	}
	return append(out, "\r\n"...), nil
}

func trimLineEnd(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}

func is(name []byte, want string) bool {
	return len(name) == len(want) && bytes.EqualFold(name, []byte(want))
}
