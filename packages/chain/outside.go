package chain

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// Compiler is a level that runs elsewhere, such as an organisation's.
//
// Its answer is never launched as it is. It is checked against what the built-in
// compilers make of the same document, and then narrows that as a layer does. So
// a difference that the check cannot see has no effect.
type Compiler interface {
	// Pin returns the compiler's level, URL and authority.
	Pin() policy.Pin
	// Compile returns the document of the level below.
	Compile(*policy.Document) (*policy.Document, error)
}

func failed(compiler Compiler, err error) error {
	pin := compiler.Pin()
	return fmt.Errorf("the level-%d compiler at %s %w", pin.Level, pin.URL, err)
}

// consult asks the compilers above level 2, and returns the options with their
// layers, catalogue and pins. Level 3 comes first, for its catalogue.
func (o Options) consult(c Chain) (Options, error) {
	for _, level := range []int{3, 4, 5, 2} {
		compiler := o.Compilers[level]
		if compiler == nil {
			continue
		} else if c[0].Level() < level {
			return o, failed(compiler, fmt.Errorf("cannot be asked about a policy of level %d", c[0].Level()))
		}
		pin := compiler.Pin()
		if level > 2 {
			asked := c[c[0].Level()-level]
			answer, err := compiler.Compile(asked)
			if err == nil {
				err = o.adopt(c, asked, answer, "the compiler's answer at "+pin.URL)
			}
			if err != nil {
				return o, failed(compiler, err)
			}
			pin.Asked, pin.Answer = asked.Hash(), answer.Hash()
		}
		if !slices.Contains(o.pins, pin) {
			o.pins = append(slices.Clip(o.pins), pin)
		}
	}
	return o, nil
}

// adopt takes an answer's catalogue and layers. If those do not account for the
// answer, it must be no wider than what was asked, and is a layer itself.
func (o *Options) adopt(c Chain, asked, answer *policy.Document, name string) error {
	if answer.Level() != asked.Level()-1 || answer.ID() != asked.ID() {
		return fmt.Errorf("answered with a level-%d document for %q", answer.Level(), answer.ID())
	}
	got, isManifest := answer.Body().(*policy.Manifest)
	if isManifest && (got.Catalogue != nil || o.catalogue == nil) {
		o.catalogue = got.Catalogue
	} else if !isManifest {
		below, err := Options{catalogue: o.catalogue}.Compile(answer)
		if err != nil {
			return fmt.Errorf("answered with a document that does not compile: %w", err)
		}
		got = Body[*policy.Manifest](below)
	}
	expanded, err := o.expand(c)
	if err != nil {
		return fmt.Errorf("answered, but that cannot be checked: %w", err)
	}
	layers := unapplied(got.Layers)
	o.Layers = slices.Concat(o.Layers, layers)
	if expected, err := narrow.Apply(c.Doors(), expanded, layers, nil); err == nil && same(expected, got) {
		return nil
	}
	whole, err := narrow.Apply(c.Doors(), expanded, nil, nil)
	if err != nil {
		return fmt.Errorf("answered, but that cannot be checked: %w", err)
	}
	if wider := narrow.Wider(c.Doors(), got, narrow.Whole("", whole), nil); len(wider) > 0 {
		return fmt.Errorf("answered with more than was asked for: it %s", excess(wider[0]))
	}
	o.Layers = append(o.Layers, narrow.Whole(name, got))
	return nil
}

// excess words what a layer would do as what the wider policy does: "has write /etc".
func excess(t policy.Taken) string {
	if t.Imposed {
		return "lacks " + t.Row
	}
	return "has " + t.Row
}

// confirm asks the level-2 compiler. A manifest has one right answer.
func (o Options) confirm(c Chain) error {
	compiler := o.Compilers[2]
	if compiler == nil {
		return nil
	}
	answer, err := compiler.Compile(c[len(c)-2])
	if err == nil && answer.Hash() != c[len(c)-1].Hash() {
		err = errors.New("answered with other mechanisms than the manifest compiles to; it is wrong, or of another release")
	}
	if err != nil {
		return failed(compiler, err)
	}
	return nil
}
