package narrow

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Forbids reports whether a layer would not let the app have a row: a path to
// read, write or run, or a site.
func Forbids(doors policy.Vocabularies, l policy.Layer, row policy.Row, real Real) bool {
	n := &Narrowing{Doors: doors, Layer: &l, Real: real}
	if !slices.Contains(pathOps, row.Op) {
		return n.BoundsSites() && n.AllowedOf(row, policy.RoleApp, doors.CommandsDoor()) == nil
	}
	b := n.fileBounds(l.App)
	return row.Op == policy.OpWrite && b.frozen.Covers(row.Resource) ||
		slices.ContainsFunc(b.by[row.Op], func(r *Roots) bool { return !r.Covers(row.Resource) })
}
