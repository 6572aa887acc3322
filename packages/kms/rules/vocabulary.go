// Package kmsrules is the kms door's part of the policy language: which door may have
// which secret, and how layers narrow that. It is pure.
package kmsrules

import (
	"embed"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

//go:embed *.json
var data embed.FS

// Name is the vocabulary's.
const Name = "kms"

// Vocabulary is the door's [vocabulary.Vocabulary].
type Vocabulary struct{}

// Definition implements [vocabulary.Vocabulary].
func (Vocabulary) Definition() *policy.Definition { return &definition }

var _ interface {
	narrow.Narrower
	narrow.Finisher
} = Vocabulary{}

var definition = policy.Definition{Name: Name, Data: data, HoldsSecrets: true, CheckDoor: checkDoor}

// Conditions implements [vocabulary.Vocabulary].
func (Vocabulary) Conditions(policy.Op) []string {
	return []string{"never", "approval", "approval_seconds", "count"}
}

// MayCall is false of the roles that run the agent's own code: the app and bash.
func MayCall(role string) bool {
	return role != "" && role != policy.RoleApp && !policy.Within(role, "bash")
}

// checkDoor holds the kms to having no files, and its rows to naming secrets.
func checkDoor(c *policy.Checker, at string, d *policy.Door) {
	c.Require(d.Role() == Name, at+"/name", "the kms has no targets")
	c.Require(d.Root == "" && len(d.Needs) == 0, at, "the kms has no files, so it takes no root and no needs")
	for i, row := range d.Rows {
		at := policy.Index(at+"/rows", i)
		_, err := row.SecretName()
		c.Add(at+"/resource", err)
		c.Require(MayCall(row.Subject), at+"/subject", "must be a door or the launcher: the kms never answers the app or bash")
	}
}

// Compile waits for every other door, since any may name a secret.
func (Vocabulary) Compile(b *vocabulary.Builder) error {
	b.Last(func() error { return addDoor(b) })
	return nil
}

// Bound implements [vocabulary.Vocabulary].
func (Vocabulary) Bound(b *vocabulary.Builder) error {
	if slices.ContainsFunc(b.Sources, func(s vocabulary.Source) bool { return s.Secrets != nil }) {
		b.Layer.AddBounds(Name)
	}
	b.Last(func() error {
		b.Layer.AddRows(Name, b.SecretRows...)
		return nil
	})
	return nil
}

// addDoor gives each door whose rows name a secret an edge to the kms, and a row
// there. A fragment may bring the kms itself, with conditions or vault rows.
func addDoor(b *vocabulary.Builder) error {
	m := b.Manifest
	var rows []policy.Row
	for _, door := range m.Doors {
		rows = append(rows, door.SecretRows()...)
	}
	if policy.DoorIn(m.Doors, Name) == nil && rows != nil {
		kms, err := b.Target("sharness.kms")
		if err != nil {
			return err
		}
		m.Doors = append(m.Doors, kms)
	}
	if kms := policy.DoorIn(m.Doors, Name); kms != nil {
		for _, row := range rows {
			if edge := kms.EdgeFrom(row.Subject); !slices.Contains(m.Edges, edge) {
				m.Edges = append(m.Edges, edge)
			}
		}
		kms.Rows = policy.Distinct(append(append([]policy.Row{}, kms.Rows...), rows...))
		rows = kms.Rows
	}
	for _, s := range b.Secrets {
		if !slices.ContainsFunc(rows, func(r policy.Row) bool { return r.Resource == "/"+s.Name }) {
			// The name is not quoted: one that nothing knows may be a value, typed by mistake.
			return policy.Errorf(s.At, "no site is known for a secret of this name; write NAME@SITE")
		}
	}
	return nil
}
