package llmrules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// PresetModel is how an agent works through the llm door.
type PresetModel struct {
	API API `json:"api"`
	// Keys are the variables that it takes a key from, the preferred one first.
	Keys []string `json:"keys"`
	// Variable, if it has one, tells it which model to use.
	Variable string `json:"variable"`
	// Env and HomeFiles are added when there is a door.
	Env       []string          `json:"env"`
	HomeFiles []policy.HomeFile `json:"home_files"`
}

func namesModels(blank string) bool { return blank != "" && blank != ModelTwin }

// Fill adds the blanks to the profile's model key, or makes one, and puts the preset behind the door.
func (Vocabulary) Fill(f *vocabulary.Filling) error {
	inFragment := slices.ContainsFunc(f.Role.With, func(w policy.Fragment) bool { return ModelKey.Get(w.Keys) != nil })
	m, err := filled(ModelKey.Get(f.Grants.Keys), f.Role, inFragment)
	if err != nil || m == nil && !inFragment {
		return err
	}
	ModelKey.Set(&f.Grants.Keys, m)
	if reason := NoDoorKey.Get(f.Preset.Keys); reason != "" {
		return policy.Errorf("/id", "is %s, which %s, so the llm door could hold neither its models nor its tokens; leave out --model, --tokens and any model key", f.Preset.Name, reason)
	}
	behindDoor(&f.Preset, ModelBlank.Get(f.Role.Blanks.Keys))
	return nil
}

func filled(m *Model, role *policy.Role, inFragment bool) (*Model, error) {
	blanks := role.Blanks.Keys
	names, tokens := ModelBlank.Get(blanks), TokensBlank.Get(blanks)
	budgeted := tokens != nil && *tokens > 0
	switch {
	case names == ModelNone && m != nil:
		return nil, policy.Errorf("/blanks/model", "is %q, but the profile %s needs the llm door", names, role.Profile)
	case names == ModelNone && (budgeted || inFragment):
		return nil, policy.Errorf("/blanks/model", "is %q, but a token budget or a model key needs the llm door", names)
	case names == ModelNone, m == nil && names == "" && !budgeted:
		return nil, nil
	}
	m = cmp.Or(m, new(Model))
	m.Twin = m.Twin || names == ModelTwin
	if namesModels(names) {
		m.Names = strings.Split(names, ",")
	}
	if budgeted {
		m.Tokens = &policy.Count{Max: *tokens}
	}
	if reader := ReaderBlank.Get(blanks); reader != "" { // a profile with this blank has a quarantine
		m.Quarantine.Names = strings.Split(reader, ",")
	}
	if schema := SchemaBlank.Get(blanks); schema != nil {
		m.Quarantine.Schema = schema
	}
	return m, nil
}

// behindDoor changes a preset to what it is with the door: its own hosts are not the app's.
func behindDoor(p *policy.Preset, models string) {
	m := PresetKey.Get(p.Keys)
	if m == nil {
		return
	}
	p.Sites, p.Env, p.HomeFiles = nil, append(p.Env, m.Env...), append(p.HomeFiles, m.HomeFiles...)
	if first, _, _ := strings.Cut(models, ","); namesModels(models) && m.Variable != "" && !strings.HasSuffix(first, "*") {
		p.Env = append(p.Env, m.Variable+"="+first)
	}
}

// Meaning implements [vocabulary.Filler].
func (Vocabulary) Meaning(_ *policy.Profile, blank string) string {
	return map[string]string{
		"model": "the only models, through the llm door", "tokens": "a cap on the model's tokens",
		"reader": "the only models for untrusted text", "schema": "what the reader's answers must fit",
	}[blank]
}

// checkProfile keeps a blank from replacing a limit that the profile sets itself.
func checkProfile(c *policy.Checker, at string, p *policy.Profile) {
	at += "/grants/model"
	m := cmp.Or(ModelKey.Get(p.Grants.Keys), new(Model))
	c.Require(m.Names == nil || !p.Takes("model"), at+"/names", "would be replaced by the blank model; keep one of the two")
	c.Require(m.Tokens == nil || !p.Takes("tokens"), at+"/tokens", "would be replaced by the blank tokens; keep one of the two")
	c.Require(m.Quarantine != nil || !p.Takes("reader") && !p.Takes("schema"), at+"/quarantine", "is required by the blanks reader and schema")
	c.Require(m.Quarantine == nil || m.Quarantine.Names == nil || !p.Takes("reader"), at+"/quarantine/names", "would be replaced by the blank reader; keep one of the two")
}
