// Package l2 compiles a manifest (level 2) to what the kernel is told for each
// process (level 1). The result is still symbolic, and the same on any host.
package l2

import (
	"slices"
	"strconv"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Compile gives the app and each door a sandbox of its own. An edge between two
// doors needs nothing of the kernel: the launcher passes a socket from one to the other.
func Compile(doors policy.Vocabularies, m *policy.Manifest, hash policy.Hash) (*policy.Mechanisms, error) {
	m = m.Merged()
	if err := m.CheckCatalogue(m.Catalogue); err != nil {
		return nil, err
	}
	app := confineApp(m.App)
	processes := []policy.Confinement{}
	for i, door := range m.Doors {
		if slices.ContainsFunc(m.Edges, func(e policy.Edge) bool { return e.From == policy.RoleApp && e.To == door.Role() }) {
			if err := connect(doors, &app, door, "/doors/"+strconv.Itoa(i)); err != nil {
				return nil, err
			}
		}
		processes = append(processes, confineDoor(doors, door, m.App.Rows))
	}
	if err := finishNetwork(doors, &app); err != nil {
		return nil, err
	}
	commands, err := confineCommands(doors, m, &app)
	if err != nil {
		return nil, err
	}
	mechanisms := &policy.Mechanisms{
		PBP: policy.Version, Level: 1, ID: m.ID, Manifest: hash,
		Processes: append([]policy.Confinement{app}, processes...), Edges: m.Edges, Commands: commands,
	}
	return mechanisms, addFragments(doors, mechanisms, m.With)
}
