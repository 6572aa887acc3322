package edit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// tree is a document as it was written, in either syntax.
type tree struct {
	root    *yaml.Node
	doc     *policy.Document
	changed bool
}

func (t *tree) apply(changes Changes) error {
	for _, kind := range []struct {
		flag    string
		changes []string
		do      func(k key, value string, hasValue bool) error
	}{{"remove", changes.Remove, t.remove}, {"set", changes.Set, t.set}, {"add", changes.Add, t.add}} {
		for _, change := range kind.changes {
			name, value, hasValue := strings.Cut(change, "=")
			k, err := findKey(t.doc, name)
			if err == nil && !hasValue && kind.flag != "remove" {
				err = errors.New("write KEY=VALUE")
			} else if err == nil && kind.flag == "set" {
				err = kind.do(k, value, hasValue)
			} else if err == nil {
				for _, entry := range k.entries(value) {
					err = cmp.Or(err, kind.do(k, entry, hasValue))
				}
			}
			if err != nil {
				return fmt.Errorf("--%s %s: %w", kind.flag, name, err)
			}
		}
	}
	return nil
}

func (t *tree) set(k key, typed string, _ bool) error {
	value, err := k.node(typed, false)
	if err != nil {
		return err
	}
	old, err := t.make(k, value.Kind)
	if err == nil && !k.same(old, value) {
		value.HeadComment, value.LineComment, value.FootComment = old.HeadComment, old.LineComment, old.FootComment
		*old, t.changed = *value, true
	}
	return err
}

func (t *tree) add(k key, typed string, _ bool) error {
	if !k.isList() {
		return fmt.Errorf("%s is not a list; use --set", k)
	}
	entry, err := k.node(typed, true)
	if err != nil {
		return err
	}
	list, err := t.make(k, yaml.SequenceNode)
	if err == nil && !slices.ContainsFunc(list.Content, func(n *yaml.Node) bool { return k.same(n, entry) }) {
		list.Content, t.changed = append(list.Content, entry), true
	}
	return err
}

// remove takes the entry or key out of every fragment that has it, since any one would still grant it.
func (t *tree) remove(k key, typed string, hasValue bool) (err error) {
	var entry *yaml.Node
	if hasValue && !k.isList() {
		return fmt.Errorf("%s is not a list; to remove it, give the key alone", k)
	} else if hasValue {
		if entry, err = k.node(typed, true); err != nil {
			return err
		}
	}
	found := false
	for _, place := range t.places(k) {
		parent, i := place.parent, place.index
		if !hasValue {
			parent.Content, found = slices.Delete(parent.Content, i-1, i+1), true
		} else if list := resolved(parent.Content[i]); slices.ContainsFunc(list.Content, func(n *yaml.Node) bool { return k.same(n, entry) }) {
			list.Content, found = slices.DeleteFunc(list.Content, func(n *yaml.Node) bool { return k.same(n, entry) }), true
		} else {
			continue
		}
		if place.shared {
			return errShared
		}
	}
	t.changed = t.changed || found
	if !found {
		return errors.New("the policy does not say that; `sharness-ai policy show` lists what it says")
	}
	return nil
}

// same compares two values as their key reads them.
func (k key) same(a, b *yaml.Node) bool {
	a, b = resolved(a), resolved(b)
	if a.Kind == yaml.ScalarNode && b.Kind == yaml.ScalarNode {
		return a.ShortTag() == b.ShortTag() && k.clean(a.Value) == k.clean(b.Value)
	}
	return hashOf(a) != "" && hashOf(a) == hashOf(b)
}

func hashOf(n *yaml.Node) policy.Hash {
	text, err := writeJSON(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{text("value"), n}}, " ")
	if err != nil {
		return ""
	}
	hash, _ := policy.HashJSON(text) // "" if it has none
	return hash
}
