package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxStream = 64 << 20
	maxLine   = 4 << 20
	maxTexts  = 16
	inBase64  = "_base64"
)

// lines gathers an answer in JSON Lines. A line whose only member is a string is a
// piece of the text of that name. Every other line is a record.
type lines struct {
	limit int
	texts []*text
	// records fill up to half the limit, and dropped counts those that did not fit.
	records []byte
	dropped int
	// row is the last one that a record has named.
	row string
}

type text struct {
	name string
	// start has one byte more than a result can hold, to tell where a character ends.
	start []byte
	size  int
}

// joinLines reads on past the limit, because the last line says how things ended.
func joinLines(from io.Reader, limit int) *mcp.CallToolResult {
	l := &lines{limit: limit}
	bounded := &io.LimitedReader{R: from, N: maxStream + 1}
	scanner := bufio.NewScanner(bounded)
	scanner.Buffer(nil, maxLine)
	for scanner.Scan() {
		l.add(scanner.Bytes())
	}
	texts := l.render()
	switch {
	case scanner.Err() != nil:
		return failure(append(texts, "The door's answer broke off: "+scanner.Err().Error())...)
	case bounded.N == 0:
		return failure(append(texts, fmt.Sprintf("The request was ended, because its answer passed %d MiB.", maxStream>>20))...)
	case l.row != "":
		return failure(append(texts, "row: "+l.row)...)
	}
	return success(texts...)
}

func (l *lines) add(line []byte) {
	if len(line) == 0 || l.addPiece(line) {
		return
	}
	var record struct {
		Reason string `json:"reason"`
		Row    string `json:"row"`
	}
	if json.Unmarshal(line, &record) == nil && record.Reason != "" && record.Row != "" {
		l.row = string(clip([]byte(record.Row), minResult))
	}
	if len(l.records)+len(line) < l.limit/2 {
		l.records = append(append(l.records, line...), '\n')
	} else {
		l.dropped++
	}
}

func (l *lines) addPiece(line []byte) bool {
	var members map[string]*string
	if json.Unmarshal(line, &members) != nil || len(members) != 1 {
		return false
	}
	for key, value := range members {
		if value == nil || len(key) > maxName {
			return false
		}
		name, encoded := strings.CutSuffix(key, inBase64)
		piece := []byte(*value)
		if encoded {
			var err error
			if piece, err = base64.StdEncoding.DecodeString(*value); err != nil {
				return false
			}
		}
		i := slices.IndexFunc(l.texts, func(t *text) bool { return t.name == name })
		if i < 0 && len(l.texts) == maxTexts {
			return false
		} else if i < 0 {
			i, l.texts = len(l.texts), append(l.texts, &text{name: name})
		}
		t := l.texts[i]
		t.start = append(t.start, piece[:min(len(piece), l.limit+1-len(t.start))]...)
		t.size += len(piece)
	}
	return true
}

// render returns a line for each text followed by the records, and then the notes.
func (l *lines) render() []string {
	// The shortest go first, so that a long text crowds out no other.
	room := l.limit - len(l.records)
	for i, t := range slices.SortedStableFunc(slices.Values(l.texts), func(a, b *text) int { return cmp.Compare(a.size, b.size) }) {
		t.start = clip(t.start, room/(len(l.texts)-i))
		room -= len(t.start)
	}
	var answer bytes.Buffer
	var notes []string
	for _, t := range l.texts {
		member := map[string]string{t.name: string(t.start)}
		if !isText(t.start) {
			member = map[string]string{t.name + inBase64: base64.StdEncoding.EncodeToString(t.start)}
		}
		answer.Write(append(encode(member), '\n'))
		if len(t.start) < t.size {
			notes = append(notes, fmt.Sprintf("%s is cut: these are the first %d of its %d bytes.", t.name, len(t.start), t.size))
		}
	}
	answer.Write(bytes.ToValidUTF8(l.records, []byte("\uFFFD")))
	if l.dropped > 0 {
		notes = append(notes, fmt.Sprintf("%d more lines are left out.", l.dropped))
	}
	return append([]string{cmp.Or(answer.String(), "The answer has no lines.")}, notes...)
}
