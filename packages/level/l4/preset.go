package l4

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// PresetOf returns the preset that applies to a document, whatever the letter case of its id.
func PresetOf(role *policy.Role) (preset policy.Preset, ok bool) { return presetIn(nil, role) }

func presetIn(release policy.Builtins, role *policy.Role) (preset policy.Preset, ok bool) {
	text := readBuiltin(release, "presets/"+strings.ToLower(strings.TrimSpace(role.ID))+".json")
	if text == nil {
		return preset, false
	}
	p, err := profileIn(release, role)
	return preset, err == nil && p.Presets && json.Unmarshal(text, &preset) == nil
}

// addPreset adds what the agent needs.
func addPreset(f *vocabulary.Filling) {
	g, p := f.Grants, f.Preset
	if p.HomeFiles != nil {
		g.Home = cmp.Or(g.Home, new(policy.Home))
		g.Home.Files = append(g.Home.Files, p.HomeFiles...)
	}
	if f.GiveApp != nil {
		f.GiveApp(p.Env, p.Sites)
		return
	}
	g.Env = append(g.Env, p.Env...)
	if p.Sites != nil {
		n := networkOf(g)
		n.Sites = policy.Extend(n.Sites, p.Sites)
	}
}
