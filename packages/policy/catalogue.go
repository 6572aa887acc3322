package policy

import (
	"slices"
	"strings"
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

type catalogueFile struct {
	PBP     int      `json:"pbp"`
	Targets []Target `json:"targets"`
}

// ReadCatalogue reads {"pbp":1,"targets":[...]} from a JSON or YAML file.
func ReadCatalogue(path string, doors Vocabularies) ([]Target, error) {
	var file catalogueFile
	_, err := readChecked(path, &file, doors)
	return file.Targets, err
}

func (f *catalogueFile) check(c *Checker) {
	c.Require(f.PBP == Version, "/pbp", "must be 1")
	c.Require(f.Targets != nil, "/targets", "is required")
	c.catalogue("/targets", f.Targets)
}

func (c *Checker) catalogue(at string, targets []Target) {
	if c.Require(len(targets) <= 256, at, "has more than 256 targets"); c.err != nil {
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
