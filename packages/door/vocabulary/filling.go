package vocabulary

import "github.com/sharness-ai/sharness-go/packages/policy"

// Filler is a vocabulary that has blanks, or keys in profiles or presets.
type Filler interface {
	// Fill adds what those stand for to level 3.
	Fill(*Filling) error
	// Meaning says what a profile does with a blank, or "" if the door has no part in that.
	Meaning(p *policy.Profile, blank string) string
}

// Filling is a level-4 document on its way to level 3.
type Filling struct {
	// Role has the blanks of its fragments among its own.
	Role    *policy.Role
	Profile *policy.Profile
	// Grants starts as the profile's, with the workspace, sites, secrets and caps.
	Grants *policy.Grants
	// Preset is empty for an agent that has none. It is added after the doors have changed it.
	Preset policy.Preset
	// GiveApp, if a door sets it, takes the preset's variables and sites in place of Grants.
	GiveApp func(env, sites []string)
}
