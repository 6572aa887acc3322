// Package echorules is the echo door's part of the policy language: the key "words".
package echorules

import (
	"embed"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// The door's names, and its one reason to refuse.
const (
	Name     = "echo"
	Target   = "sharness.echo.plain"
	OpSay    = "say"
	Unlisted = "no row lists that word"
)

//go:embed targets.json
var data embed.FS

// WordsKey stands at the top of level 3, of a fragment or of a layer.
var WordsKey = policy.Field[[]string]{Place: policy.InGrants, Name: "words", Check: func(c *policy.Checker, at string, words []string) {
	for i, word := range words {
		c.Require(policy.IsName(word), policy.Index(at, i), "must be one word")
	}
}}

var definition = policy.Definition{Name: Name, Data: data, Keys: []policy.Key{WordsKey.Key()}}

// Vocabulary is the door's [vocabulary.Vocabulary].
type Vocabulary struct{}

// Definition gives the name, the keys and the targets.
func (Vocabulary) Definition() *policy.Definition { return &definition }

// Conditions allows none, since the node holds none.
func (Vocabulary) Conditions(policy.Op) []string { return nil }

// gather returns a row for each word, and whether any source has the key.
func gather(b *vocabulary.Builder) (rows []policy.Row, listed bool) {
	for _, source := range b.Sources {
		words := WordsKey.Get(source.Keys)
		listed = listed || words != nil
		for _, word := range words {
			rows = append(rows, policy.Row{Op: OpSay, Resource: "/" + word})
		}
	}
	return policy.Distinct(rows), listed
}

// Compile gives the app the door, if the policy has a word.
func (Vocabulary) Compile(b *vocabulary.Builder) error {
	rows, _ := gather(b)
	if rows == nil {
		return nil
	}
	d, err := b.Target(Target)
	d.Rows = rows
	b.AddDoor(d)
	return err
}

// Bound makes a layer that has the key allow only its words.
func (Vocabulary) Bound(b *vocabulary.Builder) error {
	if rows, listed := gather(b); listed {
		b.Layer.AddBounds(Name)
		b.Layer.AddRows(Name, rows...)
	}
	return nil
}

// Narrow takes away the words that a layer lacks.
func (Vocabulary) Narrow(n *narrow.Narrowing, d *policy.Door, limit []policy.Row) (useful bool) {
	d.Rows = slices.DeleteFunc(d.Rows, func(row policy.Row) bool {
		taken := n.Layer.Bound(Name) && !slices.Contains(limit, row)
		if taken {
			n.Take(d.Role(), row)
		}
		return taken
	})
	return len(d.Rows) > 0
}

// Describe adds the start line.
func (Vocabulary) Describe(d policy.Door, s *vocabulary.Summary) {
	var words []string
	for _, row := range d.Rows {
		words = append(words, strings.TrimPrefix(row.Resource, "/"))
	}
	s.Lines = append(s.Lines, "the echo door says "+policy.List(words, policy.MostListed))
}

// Decide answers `why echo://WORD`.
func (Vocabulary) Decide(subject string, d policy.Door, _ []policy.Row) (vocabulary.Decision, bool) {
	word, ours := strings.CutPrefix(subject, "echo://")
	if row := Match(d.Rows, word); row != nil {
		return vocabulary.Decision{Subject: word, Op: OpSay, Allowed: true, Row: row}, ours
	}
	return vocabulary.Decision{Subject: word, Op: OpSay, Reason: Unlisted, Flag: "--say", Key: WordsKey.Name}, ours
}

// Match returns the row that allows a word, or nil. The node and `why` both ask it.
func Match(rows []policy.Row, word string) *policy.Row {
	if i := slices.Index(rows, policy.Row{Op: OpSay, Resource: "/" + word}); i >= 0 {
		return &rows[i]
	}
	return nil
}
