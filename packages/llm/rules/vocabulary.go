// Package llmrules is the llm door's part of the policy language: the key "model" and its
// blanks, the rows that they become, and how layers narrow those. It is pure.
package llmrules

import (
	"embed"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

//go:embed *.json
var data embed.FS

// Name is the vocabulary's.
const Name = "llm"

// Vocabulary is the door's [vocabulary.Vocabulary].
type Vocabulary struct{}

// Definition implements [vocabulary.Vocabulary].
func (Vocabulary) Definition() *policy.Definition { return &definition }

var _ interface {
	narrow.Narrower
	vocabulary.Filler
	vocabulary.Connector
	vocabulary.Describer
	policy.Completer
} = Vocabulary{}

// The door's keys.
var (
	ModelKey = policy.Field[*Model]{Place: policy.InGrants, Name: "model", Whole: 2, Check: checkModel}
	// ModelBlank is names with commas between them, [ModelTwin] or [ModelNone].
	ModelBlank  = policy.Field[string]{Place: policy.InBlanks, Name: "model", Fills: ModelKey.Name, Check: checkNames}
	TokensBlank = policy.Field[*int64]{Place: policy.InBudget, Name: "tokens", Fills: ModelKey.Name, Check: (*policy.Checker).Limit}
	// ReaderBlank names the quarantined models, and SchemaBlank is what their answers must fit.
	ReaderBlank = policy.Field[string]{Place: policy.InBlanks, Name: "reader", Check: checkNames}
	SchemaBlank = policy.Field[jsontext.Value]{Place: policy.InBlanks, Name: "schema", Check: checkSchema}
	// PresetKey is set for an agent that gets the door when the caller has its key.
	PresetKey = policy.Field[*PresetModel]{Place: policy.InPreset, Name: "model"}
	// NoDoorKey, if set, says why the door can hold nothing of an agent.
	NoDoorKey = policy.Field[string]{Place: policy.InPreset, Name: "no_door"}
)

var definition = policy.Definition{
	Name: Name, Data: data, PrivateSites: true, CheckProfile: checkProfile, OwnsValue: pointsAtDoor,
	Keys: []policy.Key{ModelKey.Key(), ModelBlank.Key(), TokensBlank.Key(), ReaderBlank.Key(), SchemaBlank.Key(), PresetKey.Key(), NoDoorKey.Key()},
}

// Conditions implements [vocabulary.Vocabulary]. It is as wide as a document has always been allowed to be:
// [CheckModelRow] has the list for each op, and both the launch and the door refuse by that.
func (Vocabulary) Conditions(policy.Op) []string {
	return []string{
		"names", "secret", "never", "within", "schema", "range", "max_bytes", "refuse_secrets", "count", "total", "approval", "approval_seconds",
		"append_only", "section", "after", "executable", "methods", "address",
	}
}

func pointsAtDoor(value string) bool {
	return value == StandIn || strings.HasPrefix(value+"/", "http://"+policy.ModelAddress+"/")
}

// Connect implements [vocabulary.Connector].
func (Vocabulary) Connect(sandbox *policy.Confinement, d policy.Door, _ policy.Vocabularies, _ string) error {
	face := policy.Listener{Door: d.Role(), Face: policy.FaceAPI, Network: "tcp", Address: policy.ModelAddress}
	sandbox.Network.Listeners = append(sandbox.Network.Listeners, face)
	return nil
}

// Complete makes a model the twin, which needs no upstream and has the same rows.
func (Vocabulary) Complete(g *policy.Grants) (lent policy.Op) {
	if m := ModelKey.Get(g.Keys); m != nil {
		m.Twin = true
		ModelKey.Set(&g.Keys, m)
	}
	return ""
}

// Describe says where the model is, and what holds it.
func (Vocabulary) Describe(d policy.Door, s *vocabulary.Summary) {
	if d.Mode == policy.Twin {
		s.Lines = append(s.Lines, "the model is a scripted twin")
	}
	var rules []string
	for _, row := range d.Rows {
		if !IsUpstream(row) && row.Op != OpReply {
			rules = append(rules, row.String())
		} else if IsUpstream(row) && row.Where != nil {
			s.Lines = append(s.Lines, "only the llm door reaches "+row.Resource+", with "+row.Where.Secret+"; the app holds a stand-in")
		}
	}
	if rules != nil {
		s.Lines = append(s.Lines, "the model's rows: "+policy.List(rules, policy.MostListed))
	}
}
