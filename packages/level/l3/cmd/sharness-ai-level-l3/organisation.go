package main

import (
	"errors"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// organisation is what the flags have read. It does not change once the node serves.
type organisation struct {
	catalogue []policy.Target
	ceilings  []policy.Layer
}

func (o *organisation) readCatalogue(path string) (err error) {
	if o.catalogue != nil {
		return errors.New("a compiler has one catalogue")
	}
	o.catalogue, err = vocabulary.ReadCatalogue(path, doors)
	return err
}

func (o *organisation) readCeiling(path string) error {
	doc, err := policy.ReadFile(path, doors...)
	if err != nil {
		return err
	}
	nouns, ok := doc.Body().(*policy.Nouns)
	if !ok {
		return doc.Locate(policy.Errorf("/level", "must be 3 in a ceiling"))
	}
	layers, err := l3.Layers(doors, l3.LayerName(doc.ID(), path), nouns)
	if err != nil {
		return doc.Locate(err)
	}
	o.ceilings = append(o.ceilings, layers...)
	// A ceiling that would fail every request fails here instead.
	empty, err := o.compile(doors, &policy.Nouns{ID: doc.ID()}, "")
	if err == nil {
		_, err = policy.New(empty, doors...)
	}
	return err
}

func (o *organisation) compile(doors policy.Vocabularies, nouns *policy.Nouns, _ policy.Hash) (*policy.Manifest, error) {
	m, err := l3.Expand(doors, nil, nouns, o.catalogue)
	if err == nil {
		err = m.CheckCatalogue(o.catalogue) // a fragment of level 2 can name any program
	}
	if err != nil {
		return nil, err
	}
	return narrow.Apply(doors, m, o.ceilings, nil)
}
