package edit

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v4"
)

var errShared = errors.New("that part of the file has a YAML anchor or alias, so other keys would change too; use an editor")

func isShared(n *yaml.Node) bool { return n.Anchor != "" || n.Kind == yaml.AliasNode }

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// indexOf returns where a mapping has a key's value, or -1.
func indexOf(mapping *yaml.Node, name string) int {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if resolved(mapping.Content[i]).Value == name {
			return i + 1
		}
	}
	return -1
}

// place is where a key's value stands. It is shared if an anchor or alias is on the way.
type place struct {
	parent *yaml.Node
	index  int
	shared bool
}

func find(from *yaml.Node, path []string, shared bool) (places []place) {
	i := indexOf(resolved(from), path[0])
	if i < 0 {
		return nil
	}
	value := resolved(from).Content[i]
	shared = shared || isShared(from) || isShared(value)
	if len(path) == 1 {
		return []place{{resolved(from), i, shared}}
	}
	return find(value, path[1:], shared)
}

// places returns where the document and its fragments have a key. A sentence's
// sites are a fragment's blanks.sites or network.sites.
func (t *tree) places(k key) (places []place) {
	if !k.fragment {
		places = find(t.root, k.path, false)
	}
	name := k.path[len(k.path)-1]
	paths := [][]string{k.path}
	if top := k.path[0]; len(k.path) > 1 && (top == "contain" || top == "blanks") {
		paths = [][]string{{"blanks", name}}
		switch name {
		case "sites":
			paths = append(paths, []string{"network", name})
		case "secrets":
			paths = append(paths, []string{name})
		}
	} else if top == "level" || top == "notes" { // a fragment's are its own
		return places
	}
	for _, with := range find(t.root, []string{"with"}, false) {
		for _, fragment := range resolved(with.parent.Content[with.index]).Content {
			for _, path := range paths {
				places = append(places, find(fragment, path, with.shared)...)
			}
		}
	}
	return places
}

// make returns a key's value, which is an empty one of that kind if it was absent.
func (t *tree) make(k key, kind yaml.Kind) (node *yaml.Node, err error) {
	node = t.root
	if k.fragment {
		if node, err = t.fragment(); err != nil {
			return nil, err
		}
	}
	for i, name := range k.path {
		if node.Kind == yaml.ScalarNode { // network: none
			node.Kind, node.Tag, node.Value, node.Style = yaml.MappingNode, "", "", yaml.FlowStyle
		}
		if indexOf(node, name) < 0 {
			value := &yaml.Node{Kind: yaml.MappingNode}
			if i == len(k.path)-1 {
				value.Kind = kind
			}
			node.Content, t.changed = append(node.Content, text(name), value), true
		}
		node = node.Content[indexOf(node, name)]
		if isShared(node) {
			return nil, errShared
		}
	}
	return node, nil
}

// fragment returns the level-3 fragment that has no notes to mark it as another's.
func (t *tree) fragment() (*yaml.Node, error) {
	with, err := t.make(key{path: []string{"with"}}, yaml.SequenceNode)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(with.Content, func(f *yaml.Node) bool {
		level := indexOf(f, "level")
		return !isShared(f) && level > 0 && f.Content[level].Value == "3" && indexOf(f, "notes") < 0
	})
	if i < 0 {
		three := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: "3"}
		i, with.Content = len(with.Content), append(with.Content, &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{text("level"), three}})
	}
	return with.Content[i], nil
}
