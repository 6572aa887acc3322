package api

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
)

// MaxReply bounds one event, a reply that is not streamed, and what is held back of one that is.
const MaxReply = 32 << 20

// Events cuts a stream of server-sent events after each blank line. Its tokens,
// joined, are the stream itself.
func Events(r io.Reader) *bufio.Scanner {
	events := bufio.NewScanner(r)
	events.Buffer(nil, MaxReply)
	line, searched := 0, 0 // kept between calls, so that a long event is searched once
	events.Split(func(text []byte, last bool) (int, []byte, error) {
		for {
			i := bytes.IndexByte(text[searched:], '\n')
			if i < 0 {
				break
			}
			end := searched + i + 1
			if end-line == 1 || end-line == 2 && text[line] == '\r' {
				line, searched = 0, 0
				return end, text[:end], nil
			}
			line, searched = end, end
		}
		searched = len(text)
		if last && len(text) > 0 {
			return 0, nil, io.ErrUnexpectedEOF
		}
		return 0, nil, nil
	})
	return events
}

// Data returns an event's data, which is nil for a comment. It refuses a line that
// is no field, and a lone carriage return, at which a client would end a line.
func Data(event []byte) (data []byte, _ error) {
	for line := range bytes.Lines(event) {
		line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		if bytes.IndexByte(line, '\r') >= 0 {
			return nil, ErrGarbage
		}
		switch field, value, _ := bytes.Cut(line, []byte(":")); string(field) {
		case "data":
			if data != nil {
				data = append(data, '\n')
			}
			data = append(data, bytes.TrimPrefix(value, []byte(" "))...)
		case "", "event", "id", "retry":
		default:
			return nil, ErrGarbage
		}
	}
	return data, nil
}

// Comment is an event that no client sees, though its bytes keep a connection alive.
const Comment = ": ping\n\n"

// Ping returns the event with which the API says that it is still at work, to follow
// so many events. Chat Completions has none.
func (f Format) Ping(after int) string {
	switch {
	case after == 0: // a stream must open with its own first event
	case f == Messages:
		return "event: ping\ndata: {\"type\": \"ping\"}\n\n"
	case f == Responses:
		return fmt.Sprintf("event: keepalive\ndata: {\"type\":\"keepalive\",\"sequence_number\":%d}\n\n", after-1)
	}
	return Comment
}
