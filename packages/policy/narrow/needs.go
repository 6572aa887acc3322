package narrow

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Needs narrows the paths of a door's own process, which serves them to the app.
// It returns false if the door had some and has none left.
func (n *Narrowing) Needs(d *policy.Door) bool {
	needs := NeedsOf(*d)
	if needs == nil {
		return true
	}
	granted := n.Layer.Needs
	if named := policy.DoorIn(n.Layer.Doors, d.Vocabulary()); named != nil {
		granted = slices.Concat(granted, NeedsOf(*named))
	}
	limit := n.Layer.App
	if n.Layer.Whole { // the door has only its own paths, and not the app's
		limit.Rows = policy.WithOp(limit.Rows, policy.OpReadOnly)
	}
	limit.Rows = slices.Concat(limit.Rows, granted)
	for _, row := range policy.WithOp(granted, policy.OpWrite) {
		limit.Rows = append(limit.Rows, policy.Row{Resource: row.Resource, Op: policy.OpRead})
	}
	b, guarded, masks := n.fileBounds(limit), n.Real.Roots(granted, policy.OpWrite), setOf(n.Manifest.App.Rows)
	held, ownHeld := n.holding(n.Layer.App, granted), n.holding(n.Before.App, needs)
	var kept []policy.Row
	for _, need := range needs {
		var left []policy.Row
		for _, row := range n.Within(policy.App{}, need, slices.Concat(b.by[need.Op], b.by[policy.OpRead])) {
			// A door is not held by a mask on the very path that it needs.
			masked := masks[policy.Row{Resource: row.Resource, Op: policy.OpReadOnly}] || masks[policy.Row{Resource: row.Resource, Op: policy.OpShield}]
			lifts := row != need && (masked && !guarded.Covers(row.Resource) || n.maskedBefore(need, row.Resource))
			lifts = lifts || held.Covers(row.Resource) && !ownHeld.Covers(row.Resource)
			if need.Op != policy.OpWrite || !lifts && (!b.frozen.Covers(row.Resource) || guarded.Covers(row.Resource)) {
				left = append(left, row)
			}
		}
		kept = n.Keep(kept, d.Role(), need, left)
	}
	kept = policy.Distinct(kept)
	if !slices.Equal(kept, needs) {
		// A mask may have held the door only through a need that is gone.
		kept = slices.DeleteFunc(kept, func(r policy.Row) bool { return r.Op == policy.OpWrite && ownHeld.Covers(r.Resource) })
		d.Needs = kept
	}
	return len(kept) > 0
}

// holding returns the masks that hold a door with these needs: those beneath a
// path that it writes, other than its needs themselves.
func (n *Narrowing) holding(app policy.App, needs []policy.Row) *Roots {
	writes, isNeed := n.Real.Roots(needs, policy.OpWrite), setOf(needs)
	masks := slices.DeleteFunc(policy.WithOp(app.Rows, policy.OpReadOnly, policy.OpShield), func(r policy.Row) bool {
		return isNeed[policy.Row{Resource: r.Resource, Op: policy.OpWrite}] || !writes.Covers(r.Resource)
	})
	return n.Real.Roots(masks, policy.OpReadOnly, policy.OpShield)
}

// maskedBefore reports whether a part of a need lay under a mask beneath that need.
func (n *Narrowing) maskedBefore(need policy.Row, part string) bool {
	if n.masked == nil {
		n.masked = n.Real.Roots(n.Before.App.Rows, policy.OpReadOnly, policy.OpShield)
	}
	return slices.ContainsFunc(n.masked.Above(n.Real.Key(part)), func(mask string) bool { return !n.Real.within(need.Resource, mask) })
}

// NeedsOf returns the paths of a door's own process.
func NeedsOf(d policy.Door) []policy.Row {
	if d.Root != "" && len(d.Needs) == 0 { // the root is the grant
		return []policy.Row{{Resource: d.Root, Op: policy.OpWrite}}
	} else if len(d.Needs) == 0 {
		return nil
	}
	return d.Needs
}
