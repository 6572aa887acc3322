package kmsrules

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// Narrow implements [narrow.Narrower].
func (Vocabulary) Narrow(n *narrow.Narrowing, d *policy.Door, limit []policy.Row) bool {
	if n.Layer.Bound(Name) {
		vocabulary.KeepGrants(n, d, limit, func(policy.Row) bool { return true }, func(have, limit policy.Op) policy.Op {
			switch {
			case limit == policy.OpAny, limit == have, limit == policy.OpWrite && have == policy.OpRead:
				return have
			case limit == policy.OpRead && have == policy.OpWrite: // write yields both of a vault's keys
				return policy.OpRead
			}
			return ""
		})
	}
	return true
}

// Finish drops the kms's rows that only served what was taken away, so
// that the launch does not ask for those secrets.
func (Vocabulary) Finish(n *narrow.Narrowing) {
	kms := policy.DoorIn(n.Manifest.Doors, Name)
	if kms == nil {
		return
	}
	used := func(m *policy.Manifest) map[policy.Row]bool {
		rows := map[policy.Row]bool{}
		for _, d := range m.Doors {
			for _, row := range d.Rows {
				rows[policy.SecretRow(d.Role(), policy.OpUnwrap, row.Conditions().Secret)] = true
			}
		}
		return rows
	}
	before, now := used(n.Before), used(n.Manifest)
	kms.Rows = slices.DeleteFunc(kms.Rows, func(r policy.Row) bool {
		r.Where = nil
		return before[r] && !now[r] || n.HadRole(r.Subject) && !n.HasRole(r.Subject)
	})
	if len(kms.Rows) == 0 && len(policy.DoorIn(n.Before.Doors, Name).Rows) > 0 {
		n.Manifest.Doors = slices.DeleteFunc(n.Manifest.Doors, func(d policy.Door) bool { return d.Role() == Name })
	}
}
