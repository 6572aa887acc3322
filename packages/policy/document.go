package policy

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Version is the value of every document's "pbp" key.
const Version = 1

// Body is the typed content of a document: [*Intent], [*Role], [*Nouns],
// [*Manifest] or [*Mechanisms].
type Body interface {
	identify() (level int, id string)
	check(c *Checker)
}

// Document is a valid document of any level.
type Document struct {
	body      Body
	canonical []byte
	source    Text
	doors     Vocabularies
}

// ReadFile reads a JSON or YAML document. Errors are of type [*Error].
// With no vocabulary, whatever belongs to doors is kept unchecked, and the
// document can be hashed but not compiled.
func ReadFile(path string, doors ...Vocabulary) (*Document, error) {
	data, err := readLimited(path, MaxBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, doors...)
}

// Parse reads a JSON or YAML document. The name appears in errors, which are of
// type [*Error], and its extension chooses the syntax.
func Parse(name string, data []byte, doors ...Vocabulary) (*Document, error) {
	s, err := Input{Path: name, Data: data}.Text(MaxBytes)
	if err != nil {
		return nil, err
	}
	doc, err := s.document(doors)
	return doc, s.Locate(err)
}

func (s Text) document(doors Vocabularies) (*Document, error) {
	canonical, err := Canonical(s.JSON)
	if err != nil {
		return nil, err
	}
	body, err := emptyBody(canonical)
	if err != nil {
		return nil, err
	}
	if err := Decode(canonical, body); err != nil {
		return nil, err
	}
	if err := validate(body, doors); err != nil {
		return nil, err
	}
	if nouns, ok := body.(*Nouns); ok && nouns.Level == 0 {
		if err := checkV0Text(canonical); err != nil {
			return nil, err
		}
	}
	return &Document{body: body, canonical: canonical, source: s, doors: doors}, nil
}

func emptyBody(canonical []byte) (Body, error) {
	var head struct {
		Level   jsontext.Value `json:"level"`
		Contain jsontext.Value `json:"contain"`
		Profile jsontext.Value `json:"profile"`
		ID      jsontext.Value `json:"id"`
		Summary jsontext.Value `json:"summary"`
	}
	if err := json.Unmarshal(canonical, &head); err != nil {
		return nil, err
	}
	switch level := string(head.Level); {
	case level == "5":
		return new(Intent), nil
	case level == "4":
		return new(Role), nil
	case level == "" && head.Contain != nil:
		return nil, Errorf("/contain", `belongs to level 5; add "level": 5`)
	case level == "" && head.Profile != nil:
		return nil, Errorf("/profile", `belongs to level 4; add "level": 4`)
	case level == "" && head.ID == nil && head.Summary != nil:
		return nil, Errorf("/summary", "belongs to a profile, which is no policy; check it with `sharness-ai profile FILE`, and use it with --profile FILE")
	case level == "3", level == "":
		return new(Nouns), nil
	case level == "2":
		return new(Manifest), nil
	case level == "1":
		return new(Mechanisms), nil
	case head.Level.Kind() == '"':
		return nil, Errorf("/level", "must be 5, 4, 3, 2 or 1, not %s; write it without quotes", Clip(level))
	}
	return nil, Errorf("/level", "must be 5, 4, 3, 2 or 1, not %s", Clip(string(head.Level)))
}

// New validates body and makes a document of it. The body must not be changed
// afterwards.
func New(body Body, doors ...Vocabulary) (*Document, error) {
	if err := validate(body, doors); err != nil {
		return nil, err
	}
	text, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	canonical, err := Canonical(text)
	if err != nil {
		return nil, err
	}
	return &Document{body: body, canonical: canonical, doors: doors}, nil
}

// Body returns the document's content, which must not be changed.
func (d *Document) Body() Body { return d.body }

// Vocabularies returns those that the document was checked with.
func (d *Document) Vocabularies() Vocabularies { return d.doors }

// Level returns 1 to 5. A v0 document is of level 3.
func (d *Document) Level() int {
	level, _ := d.body.identify()
	return level
}

// ID returns the document's id, which at level 5 is the agent's name.
func (d *Document) ID() string {
	_, id := d.body.identify()
	return id
}

// Canonical returns the document as written, in canonical form.
func (d *Document) Canonical() []byte { return bytes.Clone(d.canonical) }

// Hash returns the hash of the canonical form.
func (d *Document) Hash() Hash { return sum(d.canonical) }

// Locate adds the document's file and line to an error made by [Errorf].
func (d *Document) Locate(err error) error { return d.source.Locate(err) }

// Link is one level of a saved chain.
type Link struct {
	Level    int            `json:"level"`
	Hash     Hash           `json:"hash"`
	Document jsontext.Value `json:"document"`
}

// Link returns the document as a saved chain holds it.
func (d *Document) Link() Link {
	return Link{Level: d.Level(), Hash: d.Hash(), Document: d.Canonical()}
}
