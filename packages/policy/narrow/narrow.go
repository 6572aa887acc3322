// Package narrow intersects a manifest with layers. What a layer would take from
// a manifest is also exactly where that manifest is wider, so the same code
// compares two policies. It is pure: what it needs of a host, it asks of a [Real].
//
// Where the rows cannot say the exact intersection, the result is narrower.
package narrow

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Real returns the absolute path, without links, that a document's path stands
// for. With a nil Real paths are compared by name: "/" covers every path, and
// otherwise those that start at "/", "~" and "." have nothing in common.
type Real func(path string) string

// Whole returns the layer that allows just what a manifest does.
func Whole(name string, m *policy.Manifest) policy.Layer {
	m = m.Merged()
	return policy.Layer{Name: name, Whole: true, App: m.App, Doors: m.Doors, Edges: m.Edges, Commands: m.Commands, With: m.With}
}

// Apply narrows a manifest by the layers that it records and by more, and records
// them all. Their order does not matter. It fails on what can be neither allowed
// nor safely taken away. The manifest given is not changed.
func Apply(doors policy.Vocabularies, m *policy.Manifest, more []policy.Layer, real Real) (*policy.Manifest, error) {
	m = m.Merged()
	if len(m.Layers)+len(more) == 0 {
		return m, nil
	}
	layers := distinctLayers(slices.Concat(m.Layers, more))
	byName, err := apply(doors, m, layers, nil)
	if real == nil {
		return byName, err
	}
	places := map[string]string{}
	placed, placedErr := apply(doors, m, layers, func(path string) string {
		if _, ok := places[path]; !ok {
			places[path] = real(path)
		}
		return places[path]
	})
	if placedErr != nil || err == nil && reflect.DeepEqual(placed, byName) {
		return placed, placedErr
	}
	placed.Places = places
	return placed, nil
}

// Recorded returns what the manifest's layers compared paths by.
func Recorded(m *policy.Manifest) Real {
	if m.Places == nil {
		return nil
	}
	return func(path string) string { return cmp.Or(m.Places[path], path) }
}

func apply(doors policy.Vocabularies, m *policy.Manifest, layers []policy.Layer, real Real) (*policy.Manifest, error) {
	layers = slices.Clone(layers)
	for i := range layers {
		l := &layers[i]
		if err := check(doors, l); err != nil {
			return nil, fmt.Errorf("the layer %s %w", l.Name, err)
		}
		n := run(doors, m, l, real)
		if n.refused != nil {
			return nil, fmt.Errorf("the layer %s does not allow %s: %s", l.Name, n.refused[0].Row, n.refused[0].Note)
		}
		m, l.Took = n.Manifest, slices.Concat(l.Took, n.took)
	}
	m.Layers, m.Places = layers, nil
	return m, nil
}

// Wider returns each way in which the manifest allows more than the layer.
func Wider(doors policy.Vocabularies, m *policy.Manifest, than policy.Layer, real Real) []policy.Taken {
	n := run(doors, m.Merged(), &than, real)
	return slices.Concat(n.refused, n.took)
}

// distinctLayers sorts layers, and keeps the first of those that say the same.
func distinctLayers(layers []policy.Layer) []policy.Layer {
	slices.SortStableFunc(layers, func(a, b policy.Layer) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(textOf(a), textOf(b)))
	})
	return slices.CompactFunc(layers, func(a, b policy.Layer) bool { return textOf(a) == textOf(b) })
}

// Narrowing is one layer at work on a copy of a manifest.
type Narrowing struct {
	Doors policy.Vocabularies
	// Manifest is the copy, and Before the manifest as it was.
	Manifest, Before *policy.Manifest
	Layer            *policy.Layer
	Real             Real

	// refused is what cannot be taken away without making the rest mean something else.
	took, refused []policy.Taken
	// masked is what the masks of Before kept from being written, once that is needed.
	masked *Roots
	// secrets are those that the layer lets a door unwrap, likewise.
	secrets map[string]bool
}

func run(doors policy.Vocabularies, m *policy.Manifest, l *policy.Layer, real Real) *Narrowing {
	n := &Narrowing{Doors: doors, Manifest: new(*m), Layer: l, Real: real, Before: m}
	n.Manifest.App = n.Sandbox(policy.RoleApp, m.App, l.App)
	n.doors()
	n.Manifest.Commands = m.Commands[:0:0] // the door that runs them puts back what is left
	for _, door := range policy.Having[Finisher](doors) {
		door.Finish(n)
	}
	n.edges()
	n.fragments()
	n.remotes()
	return n
}

// Take records that a role has lost a row, of which left remains.
func (n *Narrowing) Take(of string, row policy.Row, left ...policy.Row) {
	t := policy.Taken{Of: of, Row: row.String()}
	for _, row := range left {
		t.Left = append(t.Left, row.String())
	}
	n.took = append(n.took, t)
}

// TakeText records that a role has lost something other than a row.
func (n *Narrowing) TakeText(of, what string) { n.Record(policy.Taken{Of: of, Row: what}) }

// Record adds to what the layer took.
func (n *Narrowing) Record(t policy.Taken) {
	n.took = append(n.took, t)
}

// Impose records a restriction that a role has gained.
func (n *Narrowing) Impose(of, what string) {
	n.took = append(n.took, policy.Taken{Of: of, Row: what, Imposed: true})
}

// Refuse fails the layer, for something that it neither allows nor can take away.
func (n *Narrowing) Refuse(of, what, why string) {
	n.refused = append(n.refused, policy.Taken{Of: of, Row: what, Note: why})
}

// textOf is the same for layers that say the same.
func textOf(l policy.Layer) string {
	l.Took = nil
	text, _ := json.Marshal(l, json.Deterministic(true)) // the manifest that records it is marshalled too, and reports a fault
	return string(text)
}
