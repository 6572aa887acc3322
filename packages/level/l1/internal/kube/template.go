package kube

import (
	"reflect"

	"go.yaml.in/yaml/v4"
)

// fill parses a constant YAML template, and then puts the values in place of its "$" scalars,
// so a policy's text cannot add structure. A []*yaml.Node is spread over its list. A zero
// value is left out with its key, and so is a list that ends up empty.
//
// text/template is not used because it has the linker keep every exported method, which is 4 MB.
func fill(template string, values ...any) *yaml.Node {
	var document yaml.Node
	must(yaml.Unmarshal([]byte(template), &document))
	var expand func(node *yaml.Node) []*yaml.Node
	expand = func(node *yaml.Node) []*yaml.Node {
		if node.Value == "$" {
			value := values[0]
			values = values[1:]
			return nodes(value)
		}
		var content []*yaml.Node
		for i, child := range node.Content {
			filled := expand(child)
			if node.Kind == yaml.MappingNode && i%2 == 1 && filled == nil {
				content = content[:len(content)-1]
			}
			content = append(content, filled...)
		}
		if node.Kind == yaml.SequenceNode && content == nil {
			return nil
		}
		node.Content, node.Style = content, node.Style&^yaml.FlowStyle
		return []*yaml.Node{node}
	}
	return expand(document.Content[0])[0]
}

func nodes(value any) []*yaml.Node {
	if reflect.ValueOf(value).IsZero() {
		return nil
	}
	switch value := value.(type) {
	case []*yaml.Node:
		return value
	case *yaml.Node:
		return []*yaml.Node{value}
	}
	node := new(yaml.Node)
	must(node.Encode(value))
	return []*yaml.Node{node}
}

// must is for errors that only a mistake in a template can cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// quoted is for strings that Kubernetes, which reads YAML 1.1, could take for a number or a boolean.
func quoted(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text}
}

// each returns a node for every item of a list.
func each[T any](list []T, node func(T) *yaml.Node) (all []*yaml.Node) {
	for _, item := range list {
		all = append(all, node(item))
	}
	return all
}

// when returns the node, or else nothing.
func when(condition bool, node *yaml.Node) *yaml.Node {
	if condition {
		return node
	}
	return nil
}
