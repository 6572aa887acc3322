package vocabulary

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// Implies reports whether whatever meets the conditions w also meets other. A
// condition that it has no rule for must be the same in both.
func Implies(w, other policy.Where) bool {
	if w.Never {
		return true
	}
	if w.MaxBytes != nil && other.MaxBytes != nil && *w.MaxBytes <= *other.MaxBytes {
		other.MaxBytes = nil
	}
	if a, b := w.Count, other.Count; a != nil && b != nil && tighter(a.Max, a.Seconds, b.Max, b.Seconds) {
		other.Count = nil
	}
	if a, b := w.Total, other.Total; a != nil && b != nil && a.Field == b.Field && tighter(a.Max, a.Seconds, b.Max, b.Seconds) {
		other.Total = nil
	}
	if a, b := w.Range, other.Range; a != nil && b != nil && a.Field == b.Field &&
		(b.Min == nil || a.Min != nil && *a.Min >= *b.Min) && (b.Max == nil || a.Max != nil && *a.Max <= *b.Max) {
		other.Range = nil
	}
	if w.Names != nil && other.Names != nil && allWithin(w.Names, other.Names, narrow.NameKey) {
		other.Names = nil
	}
	if w.Within != nil && other.Within != nil && allWithin(w.Within, other.Within, narrow.Real(nil).Key) {
		other.Within = nil
	}
	other.Executable, other.ApprovalSeconds = false, 0 // neither restricts
	have, want := reflect.ValueOf(w), reflect.ValueOf(other)
	for i := range want.NumField() {
		if !want.Field(i).IsZero() && !reflect.DeepEqual(have.Field(i).Interface(), want.Field(i).Interface()) {
			return false
		}
	}
	return true
}

// tighter compares two quotas. No seconds means the whole session.
func tighter(most, seconds, otherMost, otherSeconds int64) bool {
	return most <= otherMost && (seconds == 0 || otherSeconds != 0 && seconds >= otherSeconds)
}

func allWithin(items, bounds []string, key func(string) []string) bool {
	var all narrow.Tree[bool]
	for _, bound := range bounds {
		all.Add(key(bound), true)
	}
	return !slices.ContainsFunc(items, func(item string) bool { return all.Above(key(item)) == nil })
}

// Restrict adds to a door whose rows must all hold each of more that they do not imply.
func Restrict(n *narrow.Narrowing, d *policy.Door, more []policy.Row, implies func(w, other policy.Where) bool) {
	type key struct {
		subject, resource string
		op                policy.Op
	}
	has, same := map[key][]policy.Where{}, map[string]bool{}
	note := func(row policy.Row) {
		k := key{row.For(), row.Resource, row.Op}
		has[k], same[row.String()] = append(has[k], row.Conditions()), true
	}
	for _, row := range d.Rows {
		note(row)
	}
	implied := func(row policy.Row) bool {
		for at := row.Resource; ; at = path.Dir(at) {
			if slices.ContainsFunc(has[key{row.For(), at, row.Op}], func(w policy.Where) bool { return implies(w, row.Conditions()) }) {
				return true
			} else if at == "/" || !strings.HasPrefix(at, "/") {
				return false
			}
		}
	}
	for _, row := range more {
		if !same[row.String()] && !implied(row) {
			d.Rows = append(d.Rows, row)
			note(row)
			n.Impose(d.Role(), row.String())
		}
	}
}

// KeepGrants narrows rows that grant an op on a resource as they restrict it. allowed
// returns the op that is left of a row's under a layer's, or none.
func KeepGrants(n *narrow.Narrowing, d *policy.Door, limit []policy.Row, about func(policy.Row) bool, allowed func(have, limit policy.Op) policy.Op) {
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
	Restrict(n, d, more, Implies)
}
