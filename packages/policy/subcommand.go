package policy

import (
	"maps"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Subcommand is the layer that a profile puts on one use of its program.
type Subcommand struct {
	Summary string `json:"summary"`
	// Required names optional blanks that this use cannot do without.
	Required []string `json:"required,omitzero"`
	// Layer has the keys of a [Ceiling]. The grants of the blanks in Keeps are
	// added to the lists that it has.
	Layer subcommandLayer `json:"layer"`
	Keeps []string        `json:"keeps,omitzero"`
}

type subcommandLayer = struct {
	Grants
	Doors map[string][]Row `json:"doors,omitzero"`
}

func (p *Profile) checkSubcommands(c *Checker, at string) {
	// If the blank could stay empty, leaving it out would be the widest choice.
	c.Require((len(p.Subcommands) > 0) == slices.Contains(p.Required, "subcommand") && !slices.Contains(p.Optional, "subcommand"),
		at, "and the required blank subcommand go together")
	for _, name := range slices.Sorted(maps.Keys(p.Subcommands)) {
		s, at := p.Subcommands[name], string(jsontext.Pointer(at).AppendToken(name))
		c.Name(at, name)
		c.Require(s.Summary != "", at+"/summary", "is required")
		for i, blank := range s.Required {
			c.Require(p.Takes(blank), Index(at+"/required", i), "is not a blank of this profile")
		}
		for i, blank := range s.Keeps {
			OneOf(c, Index(at+"/keeps", i), blank, "workspace", "output", "sites")
			c.Require(p.Takes(blank), Index(at+"/keeps", i), "is not a blank of this profile")
		}
		decodeGrants[subcommandLayer](c, at+"/layer", &s.Layer.Grants)
		if !reflect.DeepEqual(s, p.Subcommands[name]) {
			p.Subcommands[name] = s
		}
		s.Layer.check(c, at+"/layer")
		c.rowsByDoor(at+"/layer/doors", s.Layer.Doors)
	}
}
