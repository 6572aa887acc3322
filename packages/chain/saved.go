package chain

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// ReadFile is [Read] for the file at path.
func ReadFile(path string, doors ...policy.Vocabulary) (docs []*policy.Document, saved bool, err error) {
	in, err := policy.ReadInput(policy.InputPolicy, path)
	if err != nil {
		return nil, false, err
	}
	return Read(in, doors)
}

// Read parses a file that holds either one document or a saved chain, top
// level first. It checks each saved document against the level and hash written
// beside it, but not that one compiles to the next.
func Read(in policy.Input, doors policy.Vocabularies) (docs []*policy.Document, saved bool, err error) {
	if len(in.Data) > policy.MaxInputBytes {
		return nil, false, &policy.Error{File: in.Path, Reason: "the document is larger than 1 MiB, and than the 32 MiB of a saved chain"}
	}
	s, err := in.Text(policy.MaxInputBytes)
	if err != nil {
		return nil, false, err
	}
	if !isSaved(s) {
		doc, err := policy.Parse(in.Path, in.Data, doors...)
		if err != nil {
			return nil, false, err
		}
		return []*policy.Document{doc}, false, nil
	}
	docs, err = savedIn(s, doors)
	return docs, true, s.Locate(err)
}

// IsSaved reports whether the file is meant as a saved chain.
func IsSaved(in policy.Input) bool {
	s, err := in.Text(policy.MaxInputBytes)
	return err == nil && isSaved(s)
}

func isSaved(s policy.Text) bool {
	var head struct {
		PBP    jsontext.Value `json:"pbp"`
		Levels jsontext.Value `json:"levels"`
	}
	return json.Unmarshal(s.JSON, &head) == nil && head.Levels != nil && head.PBP == nil
}

func savedIn(s policy.Text, doors policy.Vocabularies) ([]*policy.Document, error) {
	var chain struct {
		Levels []policy.Link `json:"levels"`
		// Rows report on the host that saved the chain. They grant nothing.
		Rows jsontext.Value `json:"rows"`
	}
	var counted struct { // in no memory, however many there are
		Levels []struct{} `json:"levels"`
	}
	_ = json.Unmarshal(s.JSON, &counted)
	if len(counted.Levels) <= 5 { // decode names any fault
		if err := policy.Decode(s.JSON, &chain); err != nil {
			return nil, err
		}
	}
	if len(chain.Levels) == 0 {
		return nil, policy.Errorf("/levels", "must have one to five entries")
	}
	docs := make([]*policy.Document, len(chain.Levels))
	for i, link := range chain.Levels {
		at := policy.Index("/levels", i)
		if err := link.Document.Compact(); err != nil {
			return nil, policy.Errorf(at+"/document", "is required")
		}
		doc, err := policy.Parse("", link.Document, doors...)
		if err != nil {
			return nil, policy.Errorf(at+"/document", "%v", err)
		}
		if doc.Level() != link.Level || doc.Hash() != link.Hash {
			return nil, policy.Errorf(at, "the saved chain was altered: this is a level-%d document with the hash %s", doc.Level(), doc.Hash())
		}
		docs[i] = doc
	}
	return docs, nil
}
