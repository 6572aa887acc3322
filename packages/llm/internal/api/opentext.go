package api

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/redact"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/tree"
)

var errInterrupted = wire.Deny("built-in: stand-ins", "the answer is withheld: a call begins in the middle of a stand-in")

type textName struct{ owner, text string }

// openText is an unfinished stand-in, and the waiting edits whose texts end with it.
type openText struct {
	tail []byte
	in   []*tree.Edit
}

// join restores a piece, whose text is e's, with what the pieces before it left open.
func (s *Stream) join(p piece, e *tree.Edit, room int) error {
	name := textName{p.owner, p.text}
	open := cmp.Or(s.open[p.owner][p.text], s.released[name], new(openText))
	delete(s.released, name)
	joined := slices.Concat(open.tail, e.Text)
	tail := redact.Unfinished(joined)
	if len(tail) <= len(e.Text) {
		settled, from := joined[:len(joined)-len(tail)], len(open.tail)
		if at, _ := redact.Find(settled); at >= 0 && at < from {
			if !open.cut(from - at) {
				return errInterrupted
			}
			from = at
		}
		restored, err := s.table.Restore(settled[from:], room)
		if err != nil {
			return err
		}
		e.Text, open.in = slices.Concat(restored, tail), nil
	}
	open.tail, open.in = bytes.Clone(tail), append(open.in, e)
	if len(tail) == 0 {
		s.forget(name)
		return nil
	} else if s.open[p.owner] == nil {
		s.open[p.owner] = map[string]*openText{}
	}
	s.open[p.owner][p.text] = open
	return nil
}

func (s *Stream) forget(name textName) {
	delete(s.open[name.owner], name.text)
	if len(s.open[name.owner]) == 0 {
		delete(s.open, name.owner)
	}
}

// endTexts stops waiting for the texts that an event ends, or follows with a call.
func (s *Stream) endTexts(parts eventParts) error {
	if parts.last {
		parts.ends = slices.Collect(maps.Keys(s.open))
	}
	for _, owner := range parts.ends {
		for text := range s.open[owner] {
			if err := s.end(textName{owner, text}); err != nil {
				return err
			}
		}
	}
	for _, call := range parts.begins {
		for text, open := range s.open[call.owner] {
			if text == call.text || strings.HasPrefix(text, argumentsText) { // JSON that ends so is not complete
				continue
			}
			name := textName{call.owner, text}
			if err := s.end(name); err != nil {
				return err
			}
			s.released[name] = &openText{tail: open.tail}
		}
	}
	return nil
}

// end restores a stand-in with which a text ends.
func (s *Stream) end(name textName) error {
	open := s.open[name.owner][name.text]
	s.forget(name)
	if at, _ := redact.Find(open.tail); at < 0 {
		return nil
	}
	value, err := s.table.Restore(open.tail, MaxReply-s.held)
	if err != nil {
		return err
	} else if !open.cut(len(open.tail)) {
		return errInterrupted
	}
	last := open.in[len(open.in)-1]
	last.Text, open.tail, s.held = slices.Concat(last.Text, value), nil, s.held+len(value)
	return nil
}

// cut takes the last n bytes of the text out of the events that wait, and reports whether those had them all.
func (o *openText) cut(n int) bool {
	for _, e := range slices.Backward(o.in) {
		taken := min(n, len(e.Text))
		e.Text, n = e.Text[:len(e.Text)-taken], n-taken
	}
	return n == 0
}
