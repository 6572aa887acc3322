package chain

import (
	"maps"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// LayerPaths returns the paths that a layer allows. Where each leads decides what the
// layer lets through, so a launch must not trust a link that an app could have made.
func LayerPaths(doors policy.Vocabularies, l policy.Layer) []string {
	programs := policy.WithOp(l.RowsFor(doors.CommandsDoor()), policy.OpExec)
	return resources(slices.Concat(narrow.PathRows(l.App, l.Doors, l.Commands), l.Needs, programs), policy.OpRead, policy.OpWrite, policy.OpExec, policy.OpSocket, policy.OpDevice)
}

// RelativeMasks returns the paths and patterns that start at "." in the masks of a manifest's layers.
func RelativeMasks(m *policy.Manifest) (paths []string) {
	for _, l := range m.Layers {
		for _, row := range narrow.PathRows(l.App, nil, l.Commands) {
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
	return resources(narrow.PathRows(m.App, m.Doors, m.Commands), policy.OpWrite)
}

func resources(rows []policy.Row, ops ...policy.Op) (paths []string) {
	for _, row := range policy.WithOp(rows, ops...) {
		paths = append(paths, row.Resource)
	}
	return policy.Distinct(paths)
}

// Idle names the doors for which a layer has conditions, and that the manifest
// does not have. Nothing holds those conditions.
func Idle(doors policy.Vocabularies, m *policy.Manifest, l *policy.Layer) (vocabularies []string) {
	for _, vocabulary := range slices.Sorted(maps.Keys(l.Rows)) {
		if traits := doors.Definition(vocabulary); traits.CarriesSites || traits.HoldsSecrets || traits.OnlyRestricts {
			continue // without such a door, the app has nothing that the rows are about
		}
		taken := slices.ContainsFunc(l.Took, func(t policy.Taken) bool { return policy.Within(t.Of, vocabulary) })
		if len(l.Rows[vocabulary]) > 0 && policy.DoorIn(m.Doors, vocabulary) == nil && !taken {
			vocabularies = append(vocabularies, vocabulary)
		}
	}
	return vocabularies
}
