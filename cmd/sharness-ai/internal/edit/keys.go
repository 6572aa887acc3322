package edit

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// key is a place in a document that can be changed.
type key struct {
	path []string
	kind reflect.Type
	// fragment says that the place is in a level-3 fragment, since the document's level has none.
	fragment bool
}

func (k key) String() string { return strings.Join(k.path, ".") }

func (k key) isList() bool {
	return k.kind.Kind() == reflect.Slice && k.kind != reflect.TypeFor[jsontext.Value]()
}

func keysOf(doors policy.Vocabularies, t reflect.Type, at key) (keys []key) {
	for _, member := range doors.Members(t) {
		k := key{append(slices.Clip(at.path), member.Name), member.Type, at.fragment}
		if k.kind.Kind() == reflect.Pointer {
			k.kind = k.kind.Elem()
		}
		keys = append(keys, k)
		if k.kind.Kind() == reflect.Struct {
			keys = append(keys, keysOf(doors, k.kind, k)...)
		}
	}
	return keys
}

func keysIn(doc *policy.Document) []key {
	keys := keysOf(doc.Vocabularies(), reflect.TypeOf(doc.Body()).Elem(), key{})
	if doc.Level() > 3 {
		keys = append(keys, keysOf(doc.Vocabularies(), reflect.TypeFor[policy.Grants](), key{fragment: true})...)
	}
	return keys
}

// Keys returns the full name of every key that [Apply] can change in a document.
func Keys(doc *policy.Document) (names []string) {
	for _, k := range keysIn(doc) {
		names = append(names, k.String())
	}
	return names
}

// findKey takes a key's full name or its end. Of several, the document's own comes
// before a fragment's, and then the shortest: "sites" is never commands.app.sites.
func findKey(doc *policy.Document, name string) (key, error) {
	var found []key
	var names []string
	for _, k := range keysIn(doc) {
		names = append(names, k.path[len(k.path)-1], k.String())
		if strings.HasSuffix("."+k.String(), "."+name) {
			found = append(found, k)
		}
	}
	rank := func(k key) int {
		if k.fragment {
			return 100 + len(k.path)
		}
		return len(k.path)
	}
	slices.SortStableFunc(found, func(a, b key) int { return rank(a) - rank(b) })
	switch {
	case found == nil:
		return key{}, fmt.Errorf("a level-%d policy has no key %q; the nearest is %q", doc.Level(), name, policy.Nearest(name, names))
	case len(found) > 1 && rank(found[0]) == rank(found[1]):
		return key{}, fmt.Errorf("%q could be %s or %s", name, found[0], found[1])
	}
	return found[0], nil
}

// node reads a value, or an entry of a list. Text is taken as it is typed, and anything else as YAML.
func (k key) node(typed string, entry bool) (*yaml.Node, error) {
	kind := k.kind
	if entry {
		kind = kind.Elem()
	} else if k.isList() && !strings.HasPrefix(typed, "[") {
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, one := range k.entries(typed) {
			node, err := k.node(one, true)
			if err != nil {
				return nil, err
			}
			list.Content = append(list.Content, node)
		}
		return list, nil
	}
	if kind.Kind() == reflect.String {
		return text(k.clean(typed)), nil
	}
	var value yaml.Node
	if err := yaml.Unmarshal([]byte(typed), &value); err != nil || len(value.Content) == 0 {
		return nil, fmt.Errorf("%q is not a value in YAML or JSON", typed)
	}
	return value.Content[0], nil
}

// entries splits at commas where the flags of contain do. A path may have one.
func (k key) entries(typed string) []string {
	if name := k.path[len(k.path)-1]; name == "sites" || name == "secrets" {
		return strings.Split(typed, ",")
	}
	return []string{typed}
}

// clean takes off what typing adds to a site or a path.
func (k key) clean(value string) string {
	name := k.path[len(k.path)-1]
	if len(value) > 1 && (name == "sites" || name == "workspace" || name == "output" || k.path[0] == "files") {
		value = strings.TrimSuffix(value, "/")
	}
	if name == "sites" {
		return netsite.Fold(strings.TrimSpace(value))
	}
	return value
}

func text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}
