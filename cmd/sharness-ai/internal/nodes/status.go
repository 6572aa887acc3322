package nodes

import "github.com/sharness-ai/sharness-go/packages/policy"

// Presence says whether this host has a node's program.
type Presence string

// The presences.
const (
	Bundled   Presence = "bundled"
	Installed Presence = "installed"
	Missing   Presence = "missing"
)

// Component is a node, and where this host has it.
type Component struct {
	Name    string      `json:"name"`
	Door    string      `json:"door"`
	Exec    string      `json:"exec"`
	Accepts policy.Hash `json:"accepts"`
	Emits   policy.Hash `json:"emits"`
	Mode    policy.Mode `json:"mode"`
	Status  Presence    `json:"status"`
	Path    string      `json:"path,omitzero"`
}

// Components returns every target of the catalogue. It looks for their programs by name, and runs nothing.
func (f Finder) Components() (all []Component, _ error) {
	targets, err := f.targets()
	for _, d := range targets {
		c := Component{Name: d.Name, Door: d.Vocabulary(), Exec: d.Exec, Accepts: d.Accepts, Emits: d.Emits, Mode: d.Mode, Status: Missing}
		if node, ok := f.locate(d); f.Bundled(d.Exec) {
			c.Status = Bundled
		} else if ok {
			c.Status, c.Path = Installed, node.program
		}
		all = append(all, c)
	}
	return all, err
}
