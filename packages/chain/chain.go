// Package chain compiles a document down to level 1, and checks saved chains and
// expected hashes. It never looks at the host, so it works on any system.
package chain

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/level/l4"
	"github.com/sharness-ai/sharness-go/packages/level/l5"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Chain is a document and what it compiles to, down to level 1. If a document
// that was written at level 2 has fragments or meets a layer, the manifest that
// results follows it, also at level 2.
type Chain []*policy.Document

// Compile returns the chain that starts at doc, with no [Options].
func Compile(doc *policy.Document) (Chain, error) { return Options{}.Compile(doc) }

// Load reads a document of any level, or a saved chain, with no [Options].
func Load(path string, doors ...policy.Vocabulary) (Chain, error) {
	in, err := policy.ReadInput(policy.InputPolicy, path)
	if err != nil {
		return nil, err
	}
	return Options{}.Load(in, doors)
}

// Doors returns the vocabularies that the chain is compiled with: those of its first document.
func (c Chain) Doors() policy.Vocabularies { return c[0].Vocabularies() }

// Door returns the chain's door of a vocabulary, if it has one.
func (c Chain) Door(vocabulary string) (_ policy.Door, ok bool) {
	for _, p := range Body[*policy.Mechanisms](c).Processes[1:] {
		if p.Door.Vocabulary() == vocabulary {
			return *p.Door, true
		}
	}
	return policy.Door{}, false
}

// blame restates an error about the last document in the words of the first.
func (c Chain) blame(err error) error {
	top, last := c[0], c[len(c)-1]
	e, located := errors.AsType[*policy.Error](err)
	if top == last || !located {
		return top.Locate(err)
	} else if last.Level() < 3 || e.Pointer == "" {
		return c.derived(last.Level(), err)
	}
	pointer := e.Pointer
	if last.Level() == 3 {
		pointer = l4.Trace(c.Doors(), Body[*policy.Role](c), pointer)
	}
	if top.Level() == 5 {
		pointer = l5.Trace(Body[*policy.Intent](c), pointer)
	}
	return top.Locate(policy.Errorf(pointer, "%s", e.Reason))
}

// derived reports a fault in a document that the person did not write.
func (c Chain) derived(level int, err error) error {
	return c[0].Locate(&policy.Error{Reason: fmt.Sprintf("at level %d, %v", level, err)})
}

// Expect checks hashes that the person supplied: the written document's, and any
// of the lower levels'.
func (c Chain) Expect(hashes []policy.Hash) error {
	for _, want := range hashes {
		if !want.Valid() {
			return fmt.Errorf(`the expected hash %q is not "sha256:" and 64 lower-case hex digits`, want)
		}
		if !slices.ContainsFunc(c, func(doc *policy.Document) bool { return doc.Hash() == want }) {
			return fmt.Errorf("the policy's hash is %s; neither it nor a level below is the expected %s", c[0].Hash(), want)
		}
	}
	if len(hashes) > 0 && !slices.Contains(hashes, c[0].Hash()) {
		return errors.New("the expected hashes are all of lower levels; give the written document's hash too")
	}
	return nil
}

// Body returns the chain's document of type T, or nil if the chain starts below it.
// Of two manifests it returns the later, which is the one that holds.
func Body[T policy.Body](c Chain) (body T) {
	for _, doc := range slices.Backward(c) {
		if typed, ok := doc.Body().(T); ok {
			return typed
		}
	}
	return body
}
