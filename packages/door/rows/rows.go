// Package rows holds requests to a door's rows, in the language of [policy.Where],
// for doors whose resources are paths.
//
// The app is granted everything and rows restrict it; another role is granted only
// what a row for that role covers. Every row that covers a request must hold.
// A request goes through [Set.Admit] before its body is read, [Match.Screen] while
// it streams, and [Match.Decide] to be carried out. Refusals are [wire.Verdict]
// errors that name their row.
package rows

import (
	"context"
	"fmt"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Effect is what an operation does to its resource.
type Effect uint8

// The effects.
const (
	Reads Effect = 1 << iota
	Replaces
	Appends
	Creates // makes a resource with no content, such as a folder
	Removes

	Stores  = Replaces | Appends
	Changes = Stores | Creates | Removes
)

// Op describes one of a door's operations.
type Op struct {
	Effect Effect
	// PartOf is a broader op whose rows cover this one too.
	PartOf policy.Op
}

// Ask waits for the person, and reports whether they said yes in time.
type Ask func(context.Context, approval.Question) bool

// Extension is the conditions that a door holds itself.
type Extension struct {
	// BearsOn has their keys, each with the effects that it can bear on.
	BearsOn map[string]Effect
	// Validate refuses a row that the door could not hold.
	Validate func(policy.Where) error
	// Check is called for each row of a request, before the kit's conditions.
	Check Check
}

// Check holds a request to one row. It returns a [Refusal], nil, or the error of a target that failed.
type Check func(policy.Where, Effect, *Facts) error

// Set is a door's rows, with their counts. It is safe for concurrent use.
type Set struct {
	ops    map[policy.Op]Op
	rules  []*rule
	ask    Ask
	own    Extension
	ledger ledger
}

// Compile refuses any row that could not be held, so that none is ignored.
func Compile(rows []policy.Row, ops map[policy.Op]Op, ask Ask) (*Set, error) {
	return CompileWith(rows, ops, ask, Extension{})
}

// CompileWith is [Compile] for a door that has conditions of its own.
func CompileWith(rows []policy.Row, ops map[policy.Op]Op, ask Ask, own Extension) (*Set, error) {
	s := &Set{ops: ops, ask: ask, own: own}
	for _, row := range rows {
		r, err := newRule(row, ops, own)
		if err != nil {
			return nil, fmt.Errorf("cannot hold the row %s: %w", row, err)
		}
		s.rules = append(s.rules, r)
	}
	return s, nil
}

// Match is one request and the rows that cover it.
type Match struct {
	set      *Set
	subject  string
	op       policy.Op
	effect   Effect
	resource string
	rules    []*rule
}

func (s *Set) match(subject string, op policy.Op, resource string) Match {
	m := Match{set: s, subject: subject, op: op, effect: s.ops[op].Effect, resource: resource}
	for _, r := range s.rules {
		if r.isFor(subject, op) && policy.Within(resource, r.resource) {
			m.rules = append(m.rules, r)
		}
	}
	return m
}

func (m Match) granted() bool {
	return m.effect != 0 && (m.subject == policy.RoleApp || m.rules != nil)
}

// Admit decides what the name of a resource can: the grant, never and within.
// The resource is an absolute, normalised path.
func (s *Set) Admit(subject string, op policy.Op, resource string) (Match, error) {
	m := s.match(subject, op, resource)
	if !m.granted() {
		row := policy.Row{Subject: subject, Resource: resource, Op: op}
		return Match{}, wire.Deny("built-in: default deny", "no row grants this to %s", subject).WithHint("add the row " + row.String())
	}
	for _, r := range m.rules {
		if r.where.Never {
			return Match{}, wire.Deny(r.name, "%s on %s is never allowed", op, resource)
		}
		inside := func(tree string) bool { return policy.Within(resource, tree) }
		if r.where.Within != nil && !slices.ContainsFunc(r.where.Within, inside) {
			return Match{}, wire.Deny(r.name, "%s is outside the paths that the row allows", resource)
		}
	}
	return m, nil
}

// Leads reports whether [Set.Admit] could pass the folder or anything beneath it.
// A listing need not enter a folder for which it is false.
func (s *Set) Leads(subject string, op policy.Op, folder string) bool {
	m := s.match(subject, op, folder)
	related := func(tree string) bool { return policy.Within(folder, tree) || policy.Within(tree, folder) }
	for _, r := range m.rules {
		if r.where.Never || r.where.Within != nil && !slices.ContainsFunc(r.where.Within, related) {
			return false
		}
	}
	return m.granted() || slices.ContainsFunc(s.rules, func(r *rule) bool { return r.isFor(subject, op) && related(r.resource) })
}
