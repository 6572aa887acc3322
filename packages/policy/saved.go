package policy

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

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

// ReadChain is [Input.Chain] for the file at path.
func ReadChain(path string, doors ...Vocabulary) (docs []*Document, saved bool, err error) {
	in, err := ReadInput(InputPolicy, path)
	if err != nil {
		return nil, false, err
	}
	return in.Chain(doors)
}

// Chain parses a file that holds either one document or a saved chain, top
// level first. It checks each saved document against the level and hash written
// beside it, but not that one compiles to the next.
func (in Input) Chain(doors Vocabularies) (docs []*Document, saved bool, err error) {
	if len(in.Data) > MaxInputBytes {
		return nil, false, &Error{File: in.Path, Reason: "the document is larger than 1 MiB, and than the 32 MiB of a saved chain"}
	}
	s, err := newSource(in.Path, in.Data)
	if err != nil {
		return nil, false, err
	}
	if !s.isChain() {
		doc, err := Parse(in.Path, in.Data, doors...)
		if err != nil {
			return nil, false, err
		}
		return []*Document{doc}, false, nil
	}
	docs, err = s.chain(doors)
	return docs, true, s.locate(err)
}

// IsChain reports whether the file is meant as a saved chain.
func (in Input) IsChain() bool {
	s, err := newSource(in.Path, in.Data)
	return err == nil && s.isChain()
}

func (s source) isChain() bool {
	var head struct {
		PBP    jsontext.Value `json:"pbp"`
		Levels jsontext.Value `json:"levels"`
	}
	return json.Unmarshal(s.text, &head) == nil && head.Levels != nil && head.PBP == nil
}

func (s source) chain(doors Vocabularies) ([]*Document, error) {
	var chain struct {
		Levels []Link `json:"levels"`
		// Rows report on the host that saved the chain. They grant nothing.
		Rows jsontext.Value `json:"rows"`
	}
	var counted struct { // in no memory, however many there are
		Levels []struct{} `json:"levels"`
	}
	if _ = json.Unmarshal(s.text, &counted); len(counted.Levels) <= 5 { // decode names any fault
		if err := decode(s.text, &chain); err != nil {
			return nil, err
		}
	}
	if len(chain.Levels) == 0 {
		return nil, Errorf("/levels", "must have one to five entries")
	}
	docs := make([]*Document, len(chain.Levels))
	for i, link := range chain.Levels {
		at := Index("/levels", i)
		if err := link.Document.Compact(); err != nil {
			return nil, Errorf(at+"/document", "is required")
		}
		doc, err := source{text: link.Document}.document(doors)
		if err != nil {
			return nil, Errorf(at+"/document", "%v", err)
		}
		if doc.Level() != link.Level || doc.Hash() != link.Hash {
			return nil, Errorf(at, "the saved chain was altered: this is a level-%d document with the hash %s", doc.Level(), doc.Hash())
		}
		docs[i] = doc
	}
	return docs, nil
}
