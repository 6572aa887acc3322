package policy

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
	decodeKeys[Preset](&c, "", &p.Keys)
	c.keys("", p.Keys, InPreset)
	return c.Err()
}
