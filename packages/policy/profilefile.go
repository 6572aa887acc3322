package policy

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ProfileFile is a valid profile, and the file that it came from.
type ProfileFile struct {
	Profile *Profile
	// Hash is that of the file's canonical form.
	Hash   Hash
	source source
}

// Profile parses a JSON or YAML profile, as strictly as [ReadFile] does a
// document. Errors are of type [*Error].
func (in Input) Profile(doors Vocabularies) (*ProfileFile, error) {
	s, err := in.source()
	if err != nil {
		return nil, err
	}
	file, err := s.profile(doors)
	return file, s.locate(err)
}

func (s source) profile(doors Vocabularies) (*ProfileFile, error) {
	canonical, err := Canonical(s.text)
	if err != nil {
		return nil, err
	}
	var head struct {
		PBP   jsontext.Value `json:"pbp"`
		Level jsontext.Value `json:"level"`
		ID    jsontext.Value `json:"id"`
	}
	c := Checker{doors: doors}
	c.Add("", json.Unmarshal(canonical, &head))
	c.Require(head.Level == nil && head.ID == nil, "", "this is a policy, not a profile; `sharness-ai run --policy` takes it")
	// The version comes first, since a later one may have other keys.
	c.Require(head.PBP.Kind() != '0' || string(head.PBP) == "1", "/pbp", "must be 1")
	if c.err != nil {
		return nil, c.err
	}
	p := new(Profile)
	if err := decode(canonical, p); err != nil {
		return nil, err
	}
	p.checkAt(&c, "")
	if err := c.Err(); err != nil {
		return nil, err
	}
	return &ProfileFile{Profile: p, Hash: sum(canonical), source: s}, nil
}

// Locate adds the file and line to an error whose pointer is into the profile.
func (f *ProfileFile) Locate(err error) error { return f.source.locate(err) }

// Schema parses a JSON or YAML file that holds a JSON Schema.
func (in Input) Schema() (jsontext.Value, error) {
	s, err := in.source()
	if err != nil {
		return nil, err
	}
	canonical, err := Canonical(s.text)
	return canonical, s.locate(err)
}
