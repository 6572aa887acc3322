package chain

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Term is one thing that a document says: an entry of a list, or a key's value.
type Term struct {
	Level int `json:"level"`
	// Pointer is where it stands, as in "/with/0/files/read/2".
	Pointer string `json:"pointer"`
	// Key is the same without positions, as in "with.files.read".
	Key   string         `json:"key"`
	Value jsontext.Value `json:"value"`
	// Of names the fragment, door, process or command profile that it belongs to.
	Of string `json:"of,omitzero"`

	// The value is text[start:end] of its document, and its key, if it is not
	// in a list, starts at member.
	member, start, end int
	// before and after surround the value in a document that says nothing else.
	before, after string
}

// Text returns a string as it is, and any other value as JSON.
func (t Term) Text() string {
	var text string
	if t.Value.Kind() != '"' || json.Unmarshal(t.Value, &text) != nil {
		return string(t.Value)
	}
	return text
}

// Terms returns what a document says, apart from its version and level.
func Terms(doc *policy.Document) []Term {
	return termsOf(doc.Vocabularies(), doc.Level(), doc.Canonical())
}

// termsOf takes valid JSON without white space.
func termsOf(doors policy.Vocabularies, level int, text []byte) []Term {
	w := termWalk{dec: jsontext.NewDecoder(bytes.NewBuffer(text)), keys: doors.Keys(policy.InGrants, policy.InFiles, policy.InNetwork)}
	w.value(Term{Level: level})
	return slices.DeleteFunc(w.terms, func(t Term) bool {
		return slices.Contains([]string{"pbp", "level", "with.level", "with.notes"}, t.Key)
	})
}

type termWalk struct {
	dec   *jsontext.Decoder
	keys  []policy.Key
	terms []Term
}

func (w *termWalk) value(at Term) {
	name := at.Key[strings.LastIndexByte(at.Key, '.')+1:]
	switch kind := w.dec.PeekKind(); {
	case kind == '[':
		parts := slices.Contains([]string{"with", "doors", "processes", "commands"}, name)
		_, _ = w.dec.ReadToken()
		for i := 0; w.dec.PeekKind() != ']'; i++ {
			entry := at
			entry.Pointer, entry.member = at.Pointer+"/"+strconv.Itoa(i), 0
			entry.before, entry.after = at.before+"[", "]"+at.after
			if parts && (name != "doors" || at.Key == name) {
				w.part(entry, name+"["+strconv.Itoa(i)+"]")
			} else {
				w.leaf(entry)
			}
		}
		_, _ = w.dec.ReadToken()
	case kind == '{' && !w.isWhole(at.Key, name):
		w.object(at)
	default:
		w.leaf(at)
	}
}

// isWhole reports whether the object under a key means nothing in pieces.
func (w *termWalk) isWhole(key, name string) bool {
	return name == "home" || name == "profile" || slices.ContainsFunc(w.keys, func(k policy.Key) bool {
		return k.Whole == 1 && name == k.Name || k.Whole == 2 && strings.HasSuffix("."+key, "."+k.Name+"."+name)
	})
}

// part walks an object that has a name of its own.
func (w *termWalk) part(at Term, unnamed string) {
	first := len(w.terms)
	w.object(at)
	name := ""
	for _, key := range []string{"/notes", "/name", "/role", "/profile"} {
		if i := slices.IndexFunc(w.terms[first:], func(t Term) bool { return t.Pointer == at.Pointer+key && t.Value.Kind() == '"' }); i >= 0 {
			name = cmp.Or(name, w.terms[first+i].Text())
		}
	}
	for i := first; i < len(w.terms); i++ {
		w.terms[i].Of = cmp.Or(name, unnamed)
	}
}

func (w *termWalk) object(at Term) {
	_, _ = w.dec.ReadToken()
	for w.dec.PeekKind() == '"' {
		quoted, _ := w.dec.ReadValue()
		name, member := string(quoted[1:len(quoted)-1]), at
		member.Pointer, member.Key = at.Pointer+"/"+name, strings.TrimPrefix(at.Key+"."+name, ".")
		member.member = int(w.dec.InputOffset()) - len(quoted)
		member.before, member.after = at.before+"{"+string(quoted)+":", "}"+at.after
		w.value(member)
	}
	_, _ = w.dec.ReadToken()
}

func (w *termWalk) leaf(at Term) {
	value, _ := w.dec.ReadValue()
	at.Value, at.end = value.Clone(), int(w.dec.InputOffset())
	at.start = at.end - len(value)
	w.terms = append(w.terms, at)
}

// without returns a document's text with the term taken out.
func (t Term) without(text []byte) []byte {
	start, end := cmp.Or(t.member, t.start), t.end
	if text[end] == ',' {
		end++
	} else if text[start-1] == ',' {
		start--
	}
	return slices.Concat(text[:start], text[end:])
}

// alone returns a document that has only the term.
func (t Term) alone() []byte { return []byte(t.before + string(t.Value) + t.after) }

// meaning is the same for two terms that say the same, wherever they stand.
func (t Term) meaning() string { return t.Key + "=" + string(t.Value) }
