package narrow

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/policy"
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
	if w.Names != nil && other.Names != nil && allWithin(w.Names, other.Names, envKey) {
		other.Names = nil
	}
	if w.Within != nil && other.Within != nil && allWithin(w.Within, other.Within, Real(nil).Key) {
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
	var all Tree[bool]
	for _, bound := range bounds {
		all.Add(key(bound), true)
	}
	return !slices.ContainsFunc(items, func(item string) bool { return all.Above(key(item)) == nil })
}

// Restrict adds to a door whose rows must all hold each of more that they do not imply.
func (n *Narrowing) Restrict(d *policy.Door, more []policy.Row, implies func(w, other policy.Where) bool) {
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

// Subjects returns those whose rows in the layer bear on a subject's.
func (n *Narrowing) Subjects(subject string) []string {
	if n.Layer.Whole || subject == policy.RoleApp {
		return []string{subject}
	}
	return []string{subject, policy.RoleApp}
}

func setOf[T comparable](list []T) map[T]bool {
	set := make(map[T]bool, len(list))
	for _, item := range list {
		set[item] = true
	}
	return set
}

// textOf is the same for layers that say the same.
func textOf(l policy.Layer) string {
	l.Took = nil
	text, _ := json.Marshal(l, json.Deterministic(true)) // the manifest that records it is marshalled too, and reports a fault
	return string(text)
}
