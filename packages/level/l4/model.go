package l4

import (
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// PresetModel is how an agent works through the llm door.
type PresetModel struct {
	API policy.API `json:"api"`
	// Keys are the variables that it takes a key from, the preferred one first.
	Keys []string `json:"keys"`
	// Variable, if it has one, tells it which model to use.
	Variable string `json:"variable"`
	// Env and HomeFiles are added when there is a door.
	Env       []string          `json:"env"`
	HomeFiles []policy.HomeFile `json:"home_files"`
}

// addModel turns the model and tokens blanks into the model key. With a door, from
// there or from a fragment, the preset's own hosts are not the app's.
func addModel(g *policy.Grants, role *policy.Role, preset Preset) error {
	b := role.Blanks
	names := strings.Split(b.Model, ",")
	budgeted := b.Tokens != nil && *b.Tokens > 0
	inFragment := slices.ContainsFunc(role.With, func(f policy.Fragment) bool { return f.Model != nil })
	if b.Model == policy.ModelNone && (budgeted || inFragment) {
		return policy.Errorf("/blanks/model", "is %q, but a token budget or a model key needs the llm door", b.Model)
	} else if b.Model == policy.ModelNone {
		return nil
	}
	if b.Model != "" || budgeted {
		g.Model = &policy.Model{Twin: b.Model == policy.ModelTwin}
	}
	named := b.Model != "" && b.Model != policy.ModelTwin
	if named {
		g.Model.Names = names
	}
	if budgeted {
		g.Model.Tokens = &policy.Count{Max: *b.Tokens}
	}
	if p := preset.Model; p != nil && (g.Model != nil || inFragment) {
		g.Network.Sites = g.Network.Sites[:len(g.Network.Sites)-len(preset.Sites)]
		g.Env, g.Home.Files = append(g.Env, p.Env...), append(g.Home.Files, p.HomeFiles...)
		if named && p.Variable != "" && !strings.HasSuffix(names[0], "*") {
			g.Env = append(g.Env, p.Variable+"="+names[0])
		}
	}
	return nil
}
