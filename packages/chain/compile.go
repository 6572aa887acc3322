package chain

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/level/l2"
	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/level/l4"
	"github.com/sharness-ai/sharness-go/packages/level/l5"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// Options are what a compilation takes beside its document. The manifest records
// all that they changed, so a saved chain can be recomputed without them.
type Options struct {
	Layers []policy.Layer
	// Real says where this host's paths lead. Without it layers compare paths by
	// name, and a symbolic link can lead out of one: a launch needs it.
	Real narrow.Real
	// Compilers are asked too, each for the level that is its key.
	Compilers map[int]Compiler
	// Tell, if set, is given what a person should know of a saved chain.
	Tell func(message string)

	release   policy.Builtins
	catalogue []policy.Target
	pins      []policy.Pin
	// saved says that the document is the first of a saved chain.
	saved bool
}

// Compile returns the chain that starts at doc.
func (o Options) Compile(doc *policy.Document) (Chain, error) {
	if len(doc.Vocabularies()) == 0 {
		return nil, errors.New("the document was read without the doors' vocabularies, so it cannot be compiled")
	}
	c, err := o.toNouns(doc)
	if err != nil {
		return nil, err
	}
	if _, err := checkNew(c.Doors(), Body[*policy.Nouns](c)); err != nil && !o.saved {
		return nil, c.blame(err)
	}
	if o, err = o.consult(c); err != nil {
		return nil, err
	}
	if doc.Level() == 1 && len(o.Layers) > 0 {
		return nil, doc.Locate(policy.Errorf("", "the layer %s cannot narrow a document of level 1; use the level above it", o.Layers[0].Name))
	} else if doc.Level() == 1 {
		return c, nil
	}
	if c, err = o.toManifest(c); err != nil {
		return nil, err
	}
	m := c[len(c)-1]
	if c, err = c.add(l2.Compile(c.Doors(), m.Body().(*policy.Manifest), m.Hash())); err != nil {
		return nil, err
	}
	return c, o.confirm(c)
}

// checkNew returns the first thing that only a saved chain may keep, and what is said of all such things.
func checkNew(doors policy.Vocabularies, nouns *policy.Nouns) (warnings []string, first error) {
	if nouns == nil {
		return nil, nil
	}
	for _, v := range doors {
		var c policy.Checker
		d := v.Definition()
		if d.CheckNew == nil {
			continue
		}
		for at, f := range nouns.Parts() {
			d.CheckNew(&c, at, f.Grants)
			for i, layer := range f.Layers {
				d.CheckNew(&c, policy.Index(at+"/layers", i), layer.Grants)
			}
		}
		if c.Err() != nil {
			warnings, first = append(warnings, d.SavedWarning), cmp.Or(first, c.Err())
		}
	}
	return warnings, first
}

// toNouns compiles as far as level 3.
func (o Options) toNouns(doc *policy.Document) (c Chain, err error) {
	c = Chain{doc}
	if intent := Body[*policy.Intent](c); intent != nil {
		c, err = c.add(l5.Compile(intent))
	}
	if role := Body[*policy.Role](c); role != nil {
		c, err = c.add(l4.Compile(c.Doors(), o.release, role))
	}
	return c, err
}

// expand returns the manifest of a chain that has come as far as level 3 or 2,
// before its layers are applied.
func (o Options) expand(c Chain) (*policy.Manifest, error) {
	if written := Body[*policy.Manifest](c); written != nil {
		return written, nil
	}
	m, err := l3.Expand(c.Doors(), o.release, Body[*policy.Nouns](c), o.catalogue)
	if err != nil {
		return nil, c.blame(err)
	}
	return m, nil
}

func (o Options) toManifest(c Chain) (Chain, error) {
	expanded, err := o.expand(c)
	if err != nil {
		return nil, err
	}
	m, err := narrow.Apply(c.Doors(), expanded, o.Layers, o.Real)
	if err != nil {
		return nil, c[0].Locate(policy.Errorf("", "%v", err))
	}
	if o.pins != nil {
		m = new(*m)
		m.Compilers = o.pins
	}
	if c[0].Level() == 2 && (m == expanded || same(m, expanded)) {
		return c, nil
	}
	return c.add(m, nil)
}

// same compares manifests as documents.
func same(a, b *policy.Manifest) bool {
	first, err := policy.New(a)
	second, otherErr := policy.New(b)
	return err == nil && otherErr == nil && first.Hash() == second.Hash()
}

// add takes what a compiler returned for the chain's last document.
func (c Chain) add(body policy.Body, err error) (Chain, error) {
	if err != nil {
		return nil, c.blame(err)
	}
	doc, err := policy.New(body, c.Doors()...)
	if _, isManifest := body.(*policy.Manifest); err != nil && isManifest {
		return nil, c.derived(2, err)
	} else if err != nil {
		return nil, c.derived(c[len(c)-1].Level()-1, err)
	}
	return append(slices.Clip(c), doc), nil
}
