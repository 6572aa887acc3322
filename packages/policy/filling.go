package policy

// Filler is a vocabulary that has blanks, or keys in profiles or presets.
type Filler interface {
	// Fill adds what those stand for to level 3.
	Fill(*Filling) error
	// Meaning says what a profile does with a blank, or "" if the door has no part in that.
	Meaning(p *Profile, blank string) string
}

// Filling is a level-4 document on its way to level 3.
type Filling struct {
	// Role has the blanks of its fragments among its own.
	Role    *Role
	Profile *Profile
	// Grants starts as the profile's, with the workspace, sites, secrets and caps.
	Grants *Grants
	// Preset is empty for an agent that has none. It is added after the doors have changed it.
	Preset Preset
	// GiveApp, if a door sets it, takes the preset's variables and sites in place of Grants.
	GiveApp func(env, sites []string)
}

// Preset is what a known agent needs beyond its profile.
type Preset struct {
	Name string `json:"name"`
	// Tested says that the real client runs in this project's tests. Other
	// presets are written from the agent's documentation.
	Tested bool `json:"tested"`
	// Sites are the hosts of its model, and of signing in to it.
	Sites []string `json:"sites"`
	// BaseURLs name the variables with which a person points it at another host.
	BaseURLs  []string   `json:"base_urls"`
	Env       []string   `json:"env"`
	HomeFiles []HomeFile `json:"home_files"`
	Keys      Keys       `json:",embed"`
}

// Check refuses a key of the preset that no door has.
func (p *Preset) Check(doors Vocabularies) error {
	c := Checker{doors: doors}
	decodeKeys[Preset](&c, "", p.Keys)
	c.keys("", p.Keys, InPreset)
	return c.Err()
}
