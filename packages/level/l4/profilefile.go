package l4

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// ProfileFile is a valid profile, and the text that it came from.
type ProfileFile struct {
	Profile *policy.Profile
	// Hash is that of the file's canonical form.
	Hash policy.Hash
	policy.Text
}

// ReadProfile parses a JSON or YAML profile, as strictly as a document is.
func ReadProfile(in policy.Input, doors policy.Vocabularies) (*ProfileFile, error) {
	text, err := in.Text(policy.MaxBytes)
	if err != nil {
		return nil, err
	}
	var head struct {
		PBP   jsontext.Value `json:"pbp"`
		Level jsontext.Value `json:"level"`
		ID    jsontext.Value `json:"id"`
	}
	if json.Unmarshal(text.JSON, &head) == nil { // else the check below names the fault
		if head.Level != nil || head.ID != nil {
			return nil, text.Locate(policy.Errorf("", "this is a policy, not a profile; `sharness-ai run --policy` takes it"))
		} else if head.PBP.Kind() == '0' && string(head.PBP) != "1" { // a later version may have other keys
			return nil, text.Locate(policy.Errorf("/pbp", "must be 1"))
		}
	}
	file := &ProfileFile{Profile: new(policy.Profile), Text: text}
	file.Hash, err = text.Check(file.Profile, doors)
	if err != nil {
		return nil, err
	}
	return file, nil
}
