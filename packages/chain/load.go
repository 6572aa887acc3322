package chain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// Load parses a document of any level, or a saved chain, and compiles it. A saved
// chain is refused unless every level of it is what compiling gives, with the
// layers and catalogue that it records, and the built-in data of this release or
// an earlier one. The options can narrow it further.
func (o Options) Load(in policy.Input, doors policy.Vocabularies) (Chain, error) {
	return o.load(in, doors, readReleases)
}

func (o Options) load(in policy.Input, doors policy.Vocabularies, earlier func() ([]release, error)) (Chain, error) {
	path := in.Path
	docs, saved, err := Read(in, doors)
	if err != nil {
		return nil, err
	} else if !saved {
		return o.Compile(docs[0])
	}
	c := Chain(docs)
	again, release, err := recompute(c, earlier)
	if err == nil && release != "" {
		again = again.withTodaysNodes()
		c, err = again.Compile(docs[0])
	}
	if err != nil {
		return nil, &policy.Error{File: path, Reason: err.Error()}
	} else if release != "" && o.Tell != nil {
		o.Tell(path + " was saved by release " + release + ", whose profiles, presets and site groups it keeps; to take this release's, save its first document again")
	}
	if o.Tell != nil {
		warnings, _ := checkNew(doors, Body[*policy.Nouns](c))
		for _, warning := range warnings {
			o.Tell(path + " " + warning)
		}
	}
	more := len(o.Layers)+len(o.Compilers) > 0
	if !more && (o.Real == nil || again.Layers == nil) {
		return c, nil
	}
	again.Layers, again.Real, again.Compilers = slices.Concat(again.Layers, o.Layers), o.Real, o.Compilers
	here, err := again.Compile(docs[0])
	if err != nil || more {
		return here, err
	}
	if wider := narrow.Wider(doors, Body[*policy.Manifest](c), narrow.Whole("", Body[*policy.Manifest](here)), o.Real); len(wider) > 0 {
		return nil, &policy.Error{File: path, Reason: fmt.Sprintf("on this host the saved chain's %q lies outside its layers; save the chain again here", wider[0].Row)}
	}
	return c, nil
}

// recorded returns the options that a saved chain says it was compiled with.
func recorded(saved Chain) Options {
	m := Body[*policy.Manifest](saved)
	if m == nil {
		return Options{}
	}
	return Options{Layers: unapplied(m.Layers), Real: narrow.Recorded(m), catalogue: m.Catalogue, pins: m.Compilers, saved: true}
}

// unapplied returns layers without their record of what they took.
func unapplied(layers []policy.Layer) []policy.Layer {
	layers = slices.Clone(layers)
	for i := range layers {
		layers[i].Took = nil
	}
	return layers
}

func (c Chain) matches(saved Chain) error {
	if len(saved) != len(c) {
		return fmt.Errorf("the saved chain has %d levels, but its first compiles to %d", len(saved), len(c))
	}
	for i, doc := range saved {
		if doc.Hash() != c[i].Hash() {
			return fmt.Errorf("level %d of the saved chain is %s, but the level above compiles to %s; it was altered, or saved by a later release", c[i].Level(), doc.Hash(), c[i].Hash())
		}
	}
	return nil
}

// LayersOf parses a file as a layer, with any that it carries. A document of
// level 3 bounds the nouns that it has. One of level 5, 4 or 2, or a saved chain,
// bounds everything.
func LayersOf(in policy.Input, doors policy.Vocabularies, real narrow.Real) ([]policy.Layer, error) {
	docs, saved, err := Read(in, doors)
	if err != nil {
		return nil, err
	}
	top, name := docs[0], l3.LayerName(docs[0].ID(), in.Path)
	if nouns, ok := top.Body().(*policy.Nouns); ok && !saved {
		layers, err := l3.Layers(doors, name, nouns)
		_, outdated := checkNew(doors, nouns)
		return layers, top.Locate(cmp.Or(err, outdated))
	} else if top.Level() == 1 {
		return nil, &policy.Error{File: in.Path, Reason: "a document of level 1 cannot be a layer; use the level above it"}
	}
	var c Chain
	if o := (Options{Real: real}); saved {
		c, err = o.Load(in, doors)
	} else {
		c, err = o.Compile(top)
	}
	if err != nil {
		return nil, err
	}
	return []policy.Layer{narrow.Whole(name, Body[*policy.Manifest](c))}, nil
}

// Forbidders names the chain's layers that would not let the app have a row.
func (c Chain) Forbidders(row policy.Row, real narrow.Real) (names []string) {
	if m := Body[*policy.Manifest](c); m != nil {
		for _, l := range m.Layers {
			if narrow.Forbids(c.Doors(), l, row, real) {
				names = append(names, l.Name)
			}
		}
	}
	return names
}
