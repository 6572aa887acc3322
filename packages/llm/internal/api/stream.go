package api

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/redact"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/tree"
)

// heldOverhead is what an event costs while it waits, beside its bytes.
const heldOverhead = 256

// Stream reads a reply's events, with the secrets back in what the model wrote for the app.
//
// No event is added, dropped or moved. One that ends in what may be the start of a
// stand-in waits, with those after it, until that is known. A stand-in that was split
// is taken out of the earlier events, and its value is in the one that shows where it ends.
type Stream struct {
	format Format
	table  *redact.Table
	from   *bufio.Scanner
	err    error

	// queue[:ready] can be read, and the rest has held bytes.
	queue       []*queued
	ready, held int
	current     []byte
	// open has the texts that end in the start of a stand-in, by owner and name.
	open map[string]map[string]*openText
	// released has those that no longer wait, since a later part has begun.
	released map[textName]*openText
	// hosted has the indexes of the calls that the provider carries out.
	hosted map[string]bool
}

// queued is an event, and the edits of its data.
type queued struct {
	raw, data []byte
	edits     []*tree.Edit
}

// NewStream reads server-sent events from r.
func NewStream(r io.Reader, f Format, table *redact.Table) *Stream {
	return &Stream{
		format: f, table: table, from: Events(r),
		open: map[string]map[string]*openText{}, released: map[textName]*openText{}, hosted: map[string]bool{},
	}
}

// Scan moves to the next event. What waits when the stream fails is never returned.
func (s *Stream) Scan() bool {
	for s.ready == 0 {
		if s.err != nil || !s.from.Scan() {
			return false
		}
		s.err = s.add(bytes.Clone(s.from.Bytes()))
		if s.err == nil && len(s.open) == 0 {
			s.ready, s.held = len(s.queue), 0
		}
	}
	s.current, s.queue[0] = s.queue[0].text(), nil
	s.queue, s.ready = s.queue[1:], s.ready-1
	return true
}

// Bytes returns the event.
func (s *Stream) Bytes() []byte { return s.current }

// Err returns what ended the stream, unless that was its end.
func (s *Stream) Err() error { return cmp.Or(s.err, s.from.Err()) }

func (s *Stream) add(raw []byte) error {
	q := &queued{raw: raw}
	s.queue, s.held = append(s.queue, q), s.held+len(raw)
	var err error
	if q.data, err = Data(raw); err != nil {
		return err
	}
	parts := s.partsOf(q.data)
	edits, err := restoreEach(parts.whole, s.table)
	if err != nil {
		return err
	}
	for i := range edits {
		q.edits = append(q.edits, &edits[i])
	}
	grown := 0
	for _, p := range parts.pieces {
		quoted := p.node.Replace(nil)
		e := &tree.Edit{Begin: quoted.Begin + 1, End: quoted.End - 1, Text: q.data[quoted.Begin+1 : quoted.End-1]}
		if err := s.join(p, e, MaxReply-grown); err != nil {
			return err
		}
		q.edits, grown = append(q.edits, e), grown+max(len(e.Text)-(e.End-e.Begin), 0)
	}
	if err := s.endTexts(parts); err != nil {
		return err
	}
	s.held += grown + heldOverhead
	if len(s.open) > 0 && s.held > MaxReply || len(s.hosted)+len(s.released) > maxParts {
		return fmt.Errorf("its answer has more than %d bytes after the start of a stand-in, or %d calls", MaxReply, maxParts)
	}
	return nil
}

func (s *Stream) partsOf(data []byte) (parts eventParts) {
	if len(data) == 0 {
		return parts
	}
	n, err := tree.Parse(data)
	switch {
	case err != nil: // "[DONE]", or garbage that reading the reply reports
		return eventParts{last: true}
	case s.format == Messages:
		parts = messagesParts(n)
	case s.format == Responses:
		parts = responsesParts(n)
	default:
		parts = chatParts(n)
	}
	index := string(cmp.Or(n.Get("index"), n.Get("output_index")).Raw())
	if block := n.Get("content_block"); block != nil && block.Text("type") != "text" && block.Text("type") != "tool_use" || runsAtProvider(n.Get("item")) {
		s.hosted[index] = true
	} else if block != nil || n.Get("item") != nil {
		delete(s.hosted, index)
	} else if s.hosted[index] && n.Get("response") == nil {
		parts.whole, parts.pieces = nil, nil
	}
	parts.last = parts.last || n.Text("type") == "error" || n.Get("error") != nil
	return parts
}

// text returns the event as it came, unless its data has changed.
func (q *queued) text() []byte {
	var edits []tree.Edit
	for _, e := range q.edits {
		if !bytes.Equal(e.Text, q.data[e.Begin:e.End]) {
			edits = append(edits, *e)
		}
	}
	if edits == nil {
		return q.raw
	}
	var out []byte
	for line := range bytes.Lines(q.raw) {
		line = bytes.TrimRight(line, "\r\n")
		if len(line) > 0 && !bytes.HasPrefix(line, []byte("data")) {
			out = append(append(out, line...), '\n')
		}
	}
	data := bytes.ReplaceAll(tree.Apply(q.data, edits), []byte("\n"), []byte("\ndata: "))
	return fmt.Appendf(out, "data: %s\n\n", data)
}
