package narrow

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Paths returns the paths that a layer allows. Where each leads decides what the
// layer lets through, so a launch must not trust a link that an app could have made.
func Paths(doors policy.Vocabularies, l policy.Layer) []string {
	programs := policy.WithOp(l.RowsFor(doors.CommandsDoor()), policy.OpExec)
	return resources(slices.Concat(pathRows(l.App, l.Doors, l.Commands), l.Needs, programs), pathOps...)
}

// RelativeMasks returns the paths and patterns that start at "." in the masks of a manifest's layers.
func RelativeMasks(m *policy.Manifest) (paths []string) {
	for _, l := range m.Layers {
		for _, row := range pathRows(l.App, nil, l.Commands) {
			if row.Op.IsMask() && policy.Within(row.Resource, ".") {
				paths = append(paths, row.Resource)
			}
		}
	}
	return paths
}

// Writable returns the paths that any of a manifest's processes may write.
func Writable(m *policy.Manifest) []string {
	m = m.Merged()
	return resources(pathRows(m.App, m.Doors, m.Commands), policy.OpWrite)
}

func pathRows(app policy.App, doors []policy.Door, commands []policy.CommandProfile) []policy.Row {
	rows := slices.Clone(app.Rows)
	for _, d := range doors {
		rows = append(rows, NeedsOf(d)...)
	}
	for _, p := range commands {
		rows = append(rows, p.Sandbox.Rows...)
	}
	return rows
}

func resources(rows []policy.Row, ops ...policy.Op) (paths []string) {
	for _, row := range policy.WithOp(rows, ops...) {
		paths = append(paths, row.Resource)
	}
	return policy.Distinct(paths)
}
