package policy

import (
	"reflect"
	"slices"
	"strings"
)

// Role is a level-4 document: a profile with its blanks filled.
type Role struct {
	PBP     int    `json:"pbp"`
	Level   int    `json:"level"`
	Profile string `json:"profile"`
	// ID also selects an agent's preset.
	ID     string     `json:"id"`
	Blanks Blanks     `json:"blanks"`
	With   []Fragment `json:"with,omitzero"`
}

// Blanks are what a profile leaves to the person. Each profile takes some of them.
type Blanks struct {
	Workspace string   `json:"workspace,omitzero"`
	Sites     []string `json:"sites,omitzero"`
	Secrets   []string `json:"secrets,omitzero"`
	Caps
	ProfileOptions
}

// ProfileOptions are the blanks that few profiles have. A sentence has them under the same keys.
type ProfileOptions struct {
	// Output is the one folder for results.
	Output string `json:"output,omitzero"`
	// Subcommand picks one of the profile's layers.
	Subcommand string `json:"subcommand,omitzero"`
	Keys       Keys   `json:",embed"`
}

// Filled returns the keys of the blanks that have a value, sorted.
func (b Blanks) Filled() []string {
	keys := slices.DeleteFunc(usedKeys(reflect.ValueOf(b)), func(key string) bool {
		return key == "sites" && len(b.Sites) == 0 || key == "secrets" && len(b.Secrets) == 0
	})
	slices.Sort(keys)
	return keys
}

func (d *Role) identify() (int, string) { return 4, d.ID }

func (d *Role) check(c *Checker) {
	c.head(d.PBP, d.Level, 4)
	c.profileName("/profile", d.Profile)
	c.ID(d.ID)
	d.Blanks.check(c, "/blanks")
	c.fragments("/with", d.With, 4)
}

func (b *Blanks) check(c *Checker, at string) {
	if b == nil {
		return
	}
	if b.Workspace != "" {
		c.Add(at+"/workspace", CheckPath(b.Workspace))
	}
	Each(c, at+"/sites", b.Sites, c.Site)
	Each(c, at+"/secrets", b.Secrets, c.secret)
	decodeKeys[Blanks](c, at, &b.Keys)
	b.Caps.check(c, at)
	b.ProfileOptions.check(c, at)
}

func (p *ProfileOptions) check(c *Checker, at string) {
	if p.Output != "" {
		c.Add(at+"/output", CheckPath(p.Output))
	}
	c.keys(at, p.Keys, InBlanks, InBudget)
	if p.Subcommand != "" {
		c.Name(at+"/subcommand", p.Subcommand)
	}
}

func (c *Checker) profileName(at, name string) {
	c.Require(!strings.Contains(name, "/"), at, "is a name, not a file; `sharness-ai profile FILE --id NAME` writes a document that carries the file's profile")
	c.Name(at, name)
}
