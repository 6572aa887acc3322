package fsdoor

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/rows"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// compileRows gives the kit the door's ops, and the conditions that only files have.
func compileRows(all []policy.Row, ask rows.Ask) (*rows.Set, error) {
	return rows.CompileWith(all, map[policy.Op]rows.Op{
		policy.OpRead:  {Effect: rows.Reads},
		policy.OpWrite: {Effect: rows.Replaces},
		opAppend:       {Effect: rows.Appends, PartOf: policy.OpWrite},
		opDelete:       {Effect: rows.Removes, PartOf: policy.OpWrite},
		opMkdir:        {Effect: rows.Creates, PartOf: policy.OpWrite},
	}, ask, rows.Extension{
		BearsOn:  map[string]rows.Effect{"append_only": rows.Replaces | rows.Removes, "after": rows.Reads | rows.Changes, "section": rows.Stores},
		Validate: validateConditions,
		Check:    checkConditions,
	})
}

func validateConditions(w policy.Where) error {
	if w.After != "" && (!path.IsAbs(w.After) || path.Clean(w.After) != w.After) {
		return fmt.Errorf(`%q is not a normalised path that starts with "/"`, w.After)
	}
	if s := w.Section; s != nil && s.Begin != "" && marker(s.Begin) == marker(s.End) {
		return errors.New("a section's begin and end must differ")
	}
	return nil
}

func checkConditions(w policy.Where, effect rows.Effect, f *rows.Facts) error {
	if err := checkWithoutBody(w, effect, f); err != nil || w.Section == nil {
		return err
	}
	return checkSection(w.Section, effect, f)
}

// checkWithoutBody refuses what no content could make pass.
func checkWithoutBody(w policy.Where, effect rows.Effect, f *rows.Facts) error {
	if w.AppendOnly && (effect == rows.Removes || effect == rows.Replaces && f.Old != nil) {
		return rows.Refusal{Reason: "the resource is append only", Hint: "append to it instead"}
	}
	if w.After != "" {
		exists, err := f.Exists(w.After)
		if err != nil {
			return err
		} else if !exists {
			return rows.Refusal{Reason: w.After + " must exist first"}
		}
	}
	if w.Section != nil && (effect&rows.Stores == 0 || f.Old == nil) {
		return rows.Refusal{Reason: "only the section of an existing text may change"}
	}
	return nil
}

// checkSection lets only one part of an existing text change.
func checkSection(s *policy.Section, effect rows.Effect, f *rows.Facts) error {
	old, err := rows.Load(f.Old)
	if err != nil {
		return err
	}
	text, err := rows.Load(f.Body)
	if err != nil {
		return err
	}
	if effect == rows.Appends {
		text = slices.Concat(old, text)
	}
	split := byLines
	if s.Begin != "" {
		split = byMarkers
	}
	head, tail, ok := split(s, old)
	if !ok {
		return rows.Refusal{Reason: "the text does not have exactly one such section"}
	}
	if newHead, newTail, ok := split(s, text); !ok || !bytes.Equal(head, newHead) || !bytes.Equal(tail, newTail) {
		return rows.Refusal{Reason: "the change reaches outside the section"}
	}
	return nil
}

// byLines returns what lies before and after the section. Both count from the top,
// so no change can slide another line into it.
func byLines(s *policy.Section, text []byte) (head, tail []byte, ok bool) {
	var n int64
	var before, through int
	for line := range bytes.Lines(text) {
		n++
		if n < s.FirstLine {
			before += len(line)
		}
		if n <= s.LastLine {
			through += len(line)
		}
	}
	return text[:before], text[through:], true
}

// byMarkers returns what lies before and after the section, each with its marker.
func byMarkers(s *policy.Section, text []byte) (head, tail []byte, ok bool) {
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
