package policy

import (
	"path"
	"reflect"
	"slices"
	"strings"
)

// Profile is a role with blanks, which a level-4 document fills. The built-in
// profiles and a vendor's files have this one format.
type Profile struct {
	PBP     int    `json:"pbp"`
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Required and Optional name the profile's blanks.
	Required []string `json:"required,omitzero"`
	Optional []string `json:"optional,omitzero"`
	// Presets says that an agent's preset applies.
	Presets bool `json:"presets,omitzero"`
	// Workspace, Output and Sites say what the blanks of those names get.
	Workspace WorkspaceUse `json:"workspace,omitzero"`
	Output    OutputUse    `json:"output,omitzero"`
	Sites     SitesUse     `json:"sites,omitzero"`
	// Grants are given whatever fills the blanks.
	Grants Grants `json:"grants,omitzero"`
	// Subcommands narrow all of that, by the blank "subcommand".
	Subcommands map[string]Subcommand `json:"subcommands,omitzero"`
}

// WorkspaceUse is what the workspace gets. The zero value makes it readable.
type WorkspaceUse struct {
	// Closed grants nothing there.
	Closed bool `json:"closed,omitzero"`
	Write  bool `json:"write,omitzero"`
	// Watch lists patterns, relative to the workspace.
	Watch []string `json:"watch,omitzero"`
}

// OutputUse is what the output folder gets. It is readable, and writable unless a door has a key here.
type OutputUse struct {
	Keys Keys `json:",embed"`
}

// SitesUse is what the sites get. The zero value allows anything on any number of them.
type SitesUse struct {
	OneHost bool `json:"one_host,omitzero"`
	// Methods and MaxBytes hold each request, as in [Requests].
	Methods  []string `json:"methods,omitzero"`
	MaxBytes *int64   `json:"max_bytes,omitzero"`
}

// Takes reports whether the profile has the blank.
func (p *Profile) Takes(blank string) bool {
	return slices.Contains(p.Required, blank) || slices.Contains(p.Optional, blank)
}

// Check implements [Checked].
func (p *Profile) Check(c *Checker) { p.checkAt(c, "") }

func (p *Profile) checkAt(c *Checker, at string) {
	if p == nil {
		return
	}
	c.Require(p.PBP == Version, at+"/pbp", "must be 1")
	c.Name(at+"/name", p.Name)
	c.Require(p.Summary != "", at+"/summary", "is required")
	blanks := c.doors.keysOf(reflect.TypeFor[Blanks]())
	blank := func(at, name string) {
		if len(c.doors) > 0 {
			OneOf(c, at, name, blanks...)
		}
	}
	for i, name := range p.Required {
		blank(Index(at+"/required", i), name)
	}
	for i, name := range p.Optional {
		blank(Index(at+"/optional", i), name)
		c.Require(!slices.Contains(p.Required, name), Index(at+"/optional", i), "is required too")
	}
	decodeGrants[Grants](c, at+"/grants", &p.Grants)
	decodeKeys[OutputUse](c, at+"/output", &p.Output.Keys)
	p.checkUses(c, at)
	p.Grants.check(c, at+"/grants")
	for _, v := range c.doors {
		if check := v.Definition().CheckProfile; check != nil {
			check(c, at, p)
		}
	}
	p.checkSubcommands(c, at+"/subcommands")
}

func (p *Profile) checkUses(c *Checker, at string) {
	unused := func(blank string, zero bool) {
		c.Require(zero || p.Takes(blank), at+"/"+blank, "would hold nothing, since "+blank+" is neither required nor optional")
	}
	w, s := p.Workspace, p.Sites
	c.Require(p.Takes("workspace"), at+"/optional", `or required must list workspace, since every sentence has one; "workspace": {"closed": true} grants nothing there`)
	unused("output", len(p.Output.Keys) == 0)
	unused("sites", reflect.ValueOf(s).IsZero())
	c.Require(!w.Closed || !w.Write && w.Watch == nil, at+"/workspace/closed", "cannot go with write or watch")
	for i, pattern := range w.Watch {
		at := Index(at+"/workspace/watch", i)
		c.Require(pattern != "" && !path.IsAbs(pattern) && !strings.HasPrefix(pattern, "~/") && !strings.Contains("/"+pattern+"/", "/../"), at, "must be a pattern within the workspace, such as .git/hooks/*")
		c.Add(at, checkPattern(path.Join("/", pattern)))
	}
	c.keys(at+"/output", p.Output.Keys, InOutput)
	c.Where(at+"/sites", &Where{Methods: s.Methods, MaxBytes: s.MaxBytes})
}
