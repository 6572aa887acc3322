package narrow

import (
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Grants narrows rows that grant an op on a resource as they restrict it. allowed
// returns the op that is left of a row's under a layer's, or none.
func (n *Narrowing) Grants(d *policy.Door, limit []policy.Row, about func(policy.Row) bool, allowed func(have, limit policy.Op) policy.Op) {
	by := map[[2]string][]policy.Row{}
	for _, row := range limit {
		key := [2]string{row.For(), row.Resource}
		by[key] = append(by[key], row)
	}
	rows, more := d.Rows[:0], []policy.Row{}
	for _, row := range d.Rows {
		if !about(row) {
			rows = append(rows, row)
			continue
		}
		var bounds []policy.Row
		for _, subject := range n.Subjects(row.For()) {
			bounds = append(bounds, by[[2]string{subject, row.Resource}]...)
		}
		left := row
		left.Op = ""
		for _, bound := range bounds {
			if op := allowed(row.Op, bound.Op); op != "" && left.Op != row.Op {
				left.Op = op
			}
		}
		if left.Op == "" {
			n.Take(d.Role(), row)
			continue
		}
		rows = n.Keep(rows, d.Role(), row, []policy.Row{left})
		for _, bound := range bounds {
			if bound.Where != nil && allowed(left.Op, bound.Op) == left.Op {
				more = append(more, policy.Row{Subject: row.Subject, Resource: row.Resource, Op: left.Op, Where: bound.Where})
			}
		}
	}
	d.Rows = rows
	n.Restrict(d, more, Implies)
}

// MayUse reports whether the layer lets a door have the secret that a row names, if any.
func (n *Narrowing) MayUse(row policy.Row) bool {
	secret, holder := row.Conditions().Secret, n.Doors.SecretsDoor()
	if secret == "" || !n.Layer.Bound(policy.Noun(holder)) {
		return true
	}
	if n.secrets == nil {
		n.secrets = map[string]bool{}
		for _, row := range policy.WithOp(n.Layer.RowsFor(holder), policy.OpAny, policy.OpUnwrap) {
			n.secrets[row.Resource] = true
		}
	}
	return n.secrets["/"+secret]
}
