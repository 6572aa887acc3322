package l4

import (
	"embed"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

//go:embed profiles presets
var data embed.FS

// profile is a file in profiles/.
type profile struct {
	Summary string `json:"summary"`
	// Required and Optional name the profile's blanks.
	Required []string `json:"required"`
	Optional []string `json:"optional"`
	// Presets says that an agent's preset applies.
	Presets bool `json:"presets"`
	// Workspace is what the workspace gets beyond being readable.
	Workspace struct {
		Write bool     `json:"write"`
		Watch []string `json:"watch"`
	} `json:"workspace"`
	Grants policy.Grants `json:"grants"`
}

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
}

func loadProfile(name string) (*profile, error) {
	text, err := data.ReadFile("profiles/" + name + ".json")
	if err != nil {
		entries, _ := data.ReadDir("profiles") // embedded, so it is there
		names := make([]string, len(entries))
		for i, entry := range entries {
			names[i] = strings.TrimSuffix(entry.Name(), ".json")
		}
		return nil, policy.Errorf("/profile", "there is no profile %q; the nearest is %q, of %s", name, policy.Nearest(name, names), strings.Join(names, ", "))
	}
	var p profile
	if err := json.Unmarshal(text, &p, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("the profile %s: %w", name, err)
	}
	return &p, nil
}

// PresetFor returns the preset that applies to an id under a profile.
func PresetFor(profileName, id string) (preset Preset, ok bool) {
	text, err := data.ReadFile("presets/" + id + ".json")
	if err != nil {
		return preset, false
	}
	p, err := loadProfile(profileName)
	return preset, err == nil && p.Presets && json.Unmarshal(text, &preset, json.RejectUnknownMembers(true)) == nil
}
