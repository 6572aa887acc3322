package rows

import (
	"bytes"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/internal/schema"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// appendOnly lets a resource be made and added to, and nothing else.
type appendOnly struct{}

func (appendOnly) check(effect Effect, f *Facts) error {
	if effect == Removes || effect == Replaces && f.Old != nil {
		return refusal{reason: "the resource is append only", hint: "append to it instead"}
	}
	return nil
}

// after needs another resource to exist.
type after string

func (a after) check(_ Effect, f *Facts) error {
	exists, err := f.Exists(string(a))
	if err == nil && !exists {
		return refuse("%s must exist first", string(a))
	}
	return err
}

// fits holds each record to a JSON Schema.
type fits struct{ schema *schema.Schema }

func (s fits) check(effect Effect, f *Facts) error {
	records, err := f.records(effect)
	for _, record := range records {
		if err := s.schema.Check(record); err != nil {
			return refusal{reason: "the content does not fit the row's schema", detail: err.Error()}
		}
	}
	return err
}

// section lets only one part of an existing text change.
type section policy.Section

func (s section) check(effect Effect, f *Facts) error {
	if effect&stores == 0 || f.Old == nil {
		return refuse("only the section of an existing text may change")
	}
	old, err := load(f.Old)
	if err != nil {
		return err
	}
	text, err := load(f.Body)
	if err != nil {
		return err
	}
	if effect == Appends {
		text = slices.Concat(old, text)
	}
	split := s.byLines
	if s.Begin != "" {
		split = s.byMarkers
	}
	head, tail, ok := split(old)
	if !ok {
		return refuse("the text does not have exactly one such section")
	}
	if newHead, newTail, ok := split(text); !ok || !bytes.Equal(head, newHead) || !bytes.Equal(tail, newTail) {
		return refuse("the change reaches outside the section")
	}
	return nil
}

// byLines returns what lies before and after the section. Both count from the top,
// so no change can slide another line into it.
func (s section) byLines(text []byte) (head, tail []byte, ok bool) {
	var n int64
	var before, through int
	for line := range bytes.Lines(text) {
		if n++; n < s.FirstLine {
			before += len(line)
		}
		if n <= s.LastLine {
			through += len(line)
		}
	}
	return text[:before], text[through:], true
}

// byMarkers returns what lies before and after the section, each with its marker.
func (s section) byMarkers(text []byte) (head, tail []byte, ok bool) {
	begin, end := marker(s.Begin), marker(s.End)
	offset := 0
	for line := range bytes.Lines(text) {
		switch trimmed := string(bytes.Trim(line, blank)); {
		case trimmed == begin && head == nil:
			head = text[:offset+len(line)]
		case trimmed == end && head != nil && tail == nil:
			tail = text[offset:]
		case trimmed == begin, trimmed == end:
			return nil, nil, false
		}
		offset += len(line)
	}
	return head, tail, tail != nil
}

const blank = " \t\r\n"

func marker(line string) string { return strings.Trim(line, blank) }
