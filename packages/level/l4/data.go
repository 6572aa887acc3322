package l4

import (
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Preset is what a known agent needs beyond its profile. It is a file in presets/.
type Preset struct {
	Name string `json:"name"`
	// Tested says that the real client runs in this project's tests. Other
	// presets are written from the agent's documentation.
	Tested bool `json:"tested"`
	// Sites are the hosts of its model, and of signing in to it.
	Sites []string `json:"sites"`
	// BaseURLs name the variables with which a person points it at another host.
	BaseURLs  []string          `json:"base_urls"`
	Env       []string          `json:"env"`
	HomeFiles []policy.HomeFile `json:"home_files"`
	// Model is set for an agent that gets the llm door when the caller has its key.
	Model *PresetModel `json:"model"`
	// NoDoor, if set, says why the llm door can hold nothing of this agent.
	NoDoor string `json:"no_door"`
}

// PresetOf returns the preset that applies to a document, whatever the letter case of its id.
func PresetOf(role *policy.Role) (preset Preset, ok bool) { return presetIn(nil, role) }

func presetIn(stock policy.Stock, role *policy.Role) (preset Preset, ok bool) {
	text := readStock(stock, "presets/"+strings.ToLower(strings.TrimSpace(role.ID))+".json")
	if text == nil {
		return preset, false
	}
	p, err := profileIn(stock, role)
	return preset, err == nil && p.Presets && json.Unmarshal(text, &preset, json.RejectUnknownMembers(true)) == nil
}
