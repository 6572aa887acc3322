package policy

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Target is an entry of a catalogue: a node that level 3 can name.
type Target struct {
	Name string `json:"name"`
	// Exec is the name of an installed node, and never a path: whoever supplies a
	// catalogue chooses among the nodes on a host, but not among its programs.
	Exec    string `json:"exec"`
	Accepts Hash   `json:"accepts"`
	Emits   Hash   `json:"emits"`
	Mode    Mode   `json:"mode"`
}

// Door returns the target as a door without rows.
func (t Target) Door() Door {
	return Door{Name: t.Name, Exec: t.Exec, Accepts: t.Accepts, Emits: t.Emits, Mode: t.Mode, Rows: []Row{}}
}

// Is reports whether the door runs this target and nothing else.
func (t Target) Is(d Door) bool {
	return t == Target{d.Name, d.Exec, d.Accepts, d.Emits, d.Mode} && len(d.Args) == 0
}

// CheckCatalogue refuses a door that is not a target of the catalogue, unless that is nil.
func (d *Manifest) CheckCatalogue(catalogue []Target) error {
	for _, door := range d.Merged().Doors {
		if catalogue != nil && door.IsRemote() {
			return Errorf("", "the catalogue offers only installed nodes, and not %s at %s", door.Name, door.URL)
		} else if catalogue != nil && !slices.ContainsFunc(catalogue, func(t Target) bool { return t.Is(door) }) {
			return Errorf("", "the catalogue does not offer %s as the program %s, with that contract and no arguments", door.Name, door.Exec)
		}
	}
	return nil
}

// Catalogue checks a list of targets.
func (c *Checker) Catalogue(at string, targets []Target) {
	c.Require(len(targets) <= 256, at, "has more than 256 targets")
	if c.err != nil {
		return
	}
	for i, t := range targets {
		at := Index(at, i)
		c.Require(IsName(t.Exec) && strings.HasPrefix(t.Exec, "sharness-ai-"), at+"/exec", `must be the name of an installed node, which starts with "sharness-ai-"`)
		new(t.Door()).check(c, at)
		c.Require((t.Mode == Twin) == strings.HasSuffix(t.Name, ".twin"), at+"/mode", `is twin exactly when the name ends in ".twin"`)
		c.Require(!slices.ContainsFunc(targets[:i], func(other Target) bool { return other.Name == t.Name }), at+"/name", "is there twice")
	}
}

// Builtins is the data that one release's compilers had built in: its profiles,
// presets, site groups and catalogue, each by the name of its file. Nil stands
// for this release's.
type Builtins map[string]jsontext.Value

// CatalogueFile is the entry of [Builtins] that lists every door's targets.
const CatalogueFile = "catalogue.json"
