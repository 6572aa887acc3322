package dbrules

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// unnamed stands for each table that no row names.
const unnamed = "\x00"

func isServer(r policy.Row) bool { return r.Op == OpPostgres }

// Narrow keeps the ops that the layer grants too, under the conditions of both. A row
// with conditions is never taken away, since it may hold other ops than its own.
func (Vocabulary) Narrow(n *narrow.Narrowing, d *policy.Door, limit []policy.Row) bool {
	if !allowsDatabase(n, d, limit) {
		return false
	} else if !n.Layer.Bound(Name) && len(limit) == 0 {
		return n.Needs(d)
	}
	rows := policy.WithOp(d.Rows, OpPostgres)
	var subjects []string
	for _, row := range d.Rows {
		subjects = append(subjects, row.For())
	}
	var ops []policy.Op
	lessened := false
	for _, subject := range policy.Distinct(subjects) {
		of := func(rows []policy.Row, subjects ...string) []policy.Row {
			return slices.DeleteFunc(slices.Clone(rows), func(r policy.Row) bool { return isServer(r) || !slices.Contains(subjects, r.For()) })
		}
		if own := of(d.Rows, subject); len(own) > 0 {
			left, granted, lost := tables(n, d.Name, own, of(limit, n.Subjects(subject)...))
			rows, ops, lessened = append(rows, left...), append(ops, granted...), lessened || lost
		}
	}
	if len(rows) != len(d.Rows) || slices.ContainsFunc(rows, func(r policy.Row) bool { return !slices.Contains(d.Rows, r) }) {
		d.Rows = rows
	}
	// What the door needs of its file depends on what is left, so that comes last.
	if lessened && !slices.ContainsFunc(ops, func(op policy.Op) bool { return op != OpSelect }) && d.Root != "" {
		d.Needs = slices.Clone(narrow.NeedsOf(*d))
		for i, need := range d.Needs {
			if need.Op == policy.OpWrite {
				d.Needs[i].Op = policy.OpRead
			}
		}
	}
	return (ops != nil || !lessened) && n.Needs(d)
}

// allowsDatabase reports whether the layer lets the door have its file or its server.
func allowsDatabase(n *narrow.Narrowing, d *policy.Door, limit []policy.Row) bool {
	for _, row := range policy.WithOp(d.Rows, OpPostgres) {
		servers := policy.WithOp(limit, OpPostgres)
		server, _ := ParsePostgres(row.Resource) // the document's check has seen to it
		if !n.MayUse(row) || !mayReach(n, d.Role(), server.Site) || len(servers) > 0 && !slices.ContainsFunc(servers, func(r policy.Row) bool { return r.String() == row.String() }) {
			return false
		}
	}
	if d.Root == "" {
		return true
	} else if named := policy.DoorIn(n.Layer.Doors, Name); named != nil {
		return named.Root != "" && slices.Equal(n.Real.Key(named.Root), n.Real.Key(d.Root))
	}
	return !slices.ContainsFunc(policy.WithOp(n.Layer.App.Rows, policy.OpHide), func(r policy.Row) bool { return hides(n.Real.Key(r.Resource), n.Real.Key(d.Root)) })
}

func mayReach(n *narrow.Narrowing, role string, site netsite.Site) bool {
	return !n.BoundsSites() || len(policy.WithOp(n.AllowedOf(site.Row(), n.Subjects(role)...), netsite.OpTCP)) > 0
}

// hides reports whether a pattern matches a path, or a folder above it. Both are in words.
func hides(pattern, words []string) bool {
	reached := []int{0} // how many words the pattern so far can have matched, in order
	for _, part := range pattern {
		var next []int
		for i := reached[0]; i <= len(words); i++ {
			if part == "**" {
				next = append(next, i)
			} else if i < len(words) && slices.Contains(reached, i) {
				if ok, _ := path.Match(part, words[i]); ok { // the document's check has seen to its form
					next = append(next, i+1)
				}
			}
		}
		reached = next
		if next == nil {
			return false
		}
	}
	return true
}

func granted(rows []policy.Row, table string, op policy.Op) bool {
	_, ok := TableLimits(rows, table, op)
	return ok
}

// tables narrows one subject's rows. It returns the ops that they still grant, and
// whether they have lost any on any table.
func tables(n *narrow.Narrowing, door string, own, limit []policy.Row) (_ []policy.Row, _ []policy.Op, lost bool) {
	role, subject, names := policy.RoleOf(door), own[0].Subject, []string{unnamed}
	for _, row := range slices.Concat(own, limit) {
		for _, resource := range append([]string{row.Resource}, row.Conditions().Within...) {
			if len(resource) > 1 {
				names = append(names, resource[1:])
			}
		}
	}
	names = policy.Distinct(names)
	wanted, gone, used := map[policy.Op][]string{}, map[policy.Op][]string{}, map[string]bool{}
	for _, op := range TableOps() {
		for _, name := range names {
			if granted(own, name, op) && granted(limit, name, op) {
				wanted[op], used["/"+name], used["/"] = append(wanted[op], name), true, true
			} else if granted(own, name, op) {
				gone[op] = append(gone[op], name)
			}
		}
	}
	d := &policy.Door{Name: door}
	var closing []policy.Row // these imply everything of their own op, but not what it means for others
	for _, row := range own {
		grantsAny := func(tables map[policy.Op][]string) bool {
			return slices.ContainsFunc(TableOps(), func(op policy.Op) bool {
				return slices.ContainsFunc(tables[op], func(name string) bool { return granted([]policy.Row{row}, name, op) })
			})
		}
		switch {
		case row.Conditions().Never:
			closing = append(closing, row)
		case row.Where == nil && grantsAny(gone) && !grantsAny(wanted):
			n.Take(role, row)
		default:
			d.Rows = append(d.Rows, row)
		}
	}
	var more []policy.Row
	for _, row := range limit {
		w := row.Conditions()
		w.Never, w.Within = false, nil // what they close is closed below
		row.Subject = subject
		if used[row.Resource] && !reflect.ValueOf(w).IsZero() {
			more = append(more, row.With(w))
		}
	}
	vocabulary.Restrict(n, d, more, func(w, other policy.Where) bool { return vocabulary.Implies(w, beyondTables(w, other)) })
	d.Rows = append(d.Rows, closing...)
	closeOff := func(resource string, op policy.Op, w policy.Where) {
		row := policy.Row{Subject: subject, Resource: resource, Op: op, Where: &w}
		d.Rows = append(d.Rows, row)
		n.Impose(role, row.String())
	}
	for _, op := range TableOps() {
		for _, name := range names {
			switch {
			case !granted(d.Rows, name, op) || slices.Contains(wanted[op], name):
			case name != unnamed:
				closeOff("/"+name, op, policy.Where{Never: true})
			default:
				w := policy.Where{Never: wanted[op] == nil}
				for _, name := range wanted[op] {
					w.Within = append(w.Within, "/"+name)
				}
				closeOff("/", op, w)
			}
		}
	}
	return d.Rows, slices.Collect(maps.Keys(wanted)), len(gone) > 0
}

// beyondTables returns other without those of its conditions on a table that w implies.
func beyondTables(w, other policy.Where) policy.Where {
	subset := func(some, all []string) bool {
		return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
	}
	if w.Columns != nil && subset(w.Columns, other.Columns) {
		other.Columns = nil
	}
	if w.Columns == nil && subset(other.Hide, w.Hide) {
		other.Hide = nil
	}
	have, err := ParseFilter(w.Records)
	want, otherErr := ParseFilter(other.Records)
	lacks := func(t Test) bool {
		return !slices.ContainsFunc(have, func(h Test) bool { return reflect.DeepEqual(h, t) })
	}
	if cmp.Or(err, otherErr) == nil && !slices.ContainsFunc(want, lacks) {
		other.Records = nil
	}
	return other
}
