package policy

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"github.com/go-json-experiment/json/jsontext"
)

// Error says what is wrong with a document, and where.
type Error struct {
	File    string // empty when the document came from no file
	Line    int    // 0 when unknown
	Pointer string // an RFC 6901 pointer to the value at fault
	Reason  string
}

// Errorf returns an [*Error] for the value at pointer. [Document.Locate] adds
// the file and line.
func Errorf(pointer, format string, args ...any) error {
	return &Error{Pointer: pointer, Reason: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	var parts []string
	switch {
	case e.File != "" && e.Line > 0:
		parts = append(parts, e.File+":"+strconv.Itoa(e.Line))
	case e.File != "":
		parts = append(parts, e.File)
	case e.Line > 0:
		parts = append(parts, "line "+strconv.Itoa(e.Line))
	}
	if e.Pointer != "" {
		parts = append(parts, dotted(e.Pointer))
	}
	return escapeControls(strings.Join(append(parts, e.Reason), ": "))
}

// escapeControls keeps text from a document from driving the terminal.
func escapeControls(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsControl(r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// dotted turns "/files/read/0" into "files.read[0]".
func dotted(pointer string) string {
	var b strings.Builder
	for token := range jsontext.Pointer(pointer).Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			b.WriteString("[" + token + "]")
			continue
		}
		quoted := strconv.Quote(Clip(token))
		b.WriteString("." + quoted[1:len(quoted)-1])
	}
	return strings.TrimPrefix(b.String(), ".")
}

// Clip shortens text that is quoted in a message.
func Clip(s string) string {
	const most = 80
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most], "") + "..."
}

// Nearest returns the choice most like word, for a "did you mean".
func Nearest(word string, choices []string) string {
	word = strings.ToLower(Clip(word))
	best, least := "", 0
	for _, choice := range choices {
		distance := 2 * levenshtein.ComputeDistance(word, choice)
		if len(word) > 2 && strings.Contains(choice, word) {
			distance = min(distance, 3) // "memory" means "max_memory_mb", however much is missing
		}
		if best == "" || distance < least {
			best, least = choice, distance
		}
	}
	return best
}

func lineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n"))
}

// lineOf finds the line of the value at pointer or, if the text has no such
// value, of the closest one that would contain it.
func lineOf(text []byte, pointer string) int {
	dec := jsontext.NewDecoder(bytes.NewBuffer(text))
	var offset int64
	closest := -1
	for closest < len(pointer) {
		if _, err := dec.ReadToken(); err != nil {
			break
		}
		if at := dec.StackPointer(); len(at) > closest && at.Contains(jsontext.Pointer(pointer)) {
			offset, closest = dec.InputOffset(), len(at)
		}
	}
	return lineAt(text, offset)
}
