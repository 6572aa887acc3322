package policy

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
)

// yamlToJSON returns the JSON that a YAML document stands for. Every value stays
// on its original line, so later errors point into the file the person wrote.
func yamlToJSON(text []byte) ([]byte, error) {
	dec := yaml.NewDecoder(bytes.NewReader(text))
	var root yaml.Node
	if err := dec.Decode(&root); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, yamlError(text, err)
	}
	for {
		var next yaml.Node
		if err := dec.Decode(&next); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, yamlError(text, err)
		}
		if len(next.Content) > 0 && next.Content[0].ShortTag() != "!!null" {
			return nil, &Error{Line: next.Line, Reason: "a second YAML document starts here; a file holds one"}
		}
	}
	if err := (&lineCursor{unread: string(text)}).refuseFoldedItems(root.Content[0], 0); err != nil {
		return nil, err
	}
	w := jsonWriter{line: 1}
	err := w.node(root.Content[0], 0)
	return w.out, err
}

// yamlError quotes the line, since the cause is often invisible: a tab, or a
// no-break space.
func yamlError(text []byte, err error) error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &Error{Reason: "invalid YAML: " + err.Error()}
	}
	e := &Error{Line: load.Mark.Line, Reason: "invalid YAML: " + load.Message}
	if lines := bytes.Split(text, []byte("\n")); e.Line >= 1 && e.Line <= len(lines) {
		e.Reason += ", in " + strconv.Quote(Clip(string(bytes.TrimRight(lines[e.Line-1], "\r"))))
	}
	return e
}

type jsonWriter struct {
	out  []byte
	line int
}

func (w *jsonWriter) node(n *yaml.Node, depth int) error {
	// Both limits also stop aliases that contain themselves or multiply.
	if len(w.out) > MaxBytes {
		return errTooLarge()
	}
	if depth > maxDepth {
		return &Error{Line: n.Line, Reason: "nested more than 64 levels deep"}
	}
	for ; w.line < n.Line; w.line++ {
		w.out = append(w.out, '\n')
	}
	switch n.Kind {
	case yaml.AliasNode:
		return w.node(n.Alias, depth+1)
	case yaml.MappingNode:
		return w.collection(n, depth, "{}")
	case yaml.SequenceNode:
		return w.collection(n, depth, "[]")
	default:
		return w.scalar(n)
	}
}

func (w *jsonWriter) collection(n *yaml.Node, depth int, brackets string) error {
	if tag := n.ShortTag(); tag != "!!map" && tag != "!!seq" {
		return errTag(n)
	}
	w.out = append(w.out, brackets[0])
	for i, child := range n.Content {
		mapping := n.Kind == yaml.MappingNode
		switch {
		case mapping && i%2 == 0 && child.ShortTag() != "!!str":
			return &Error{Line: child.Line, Reason: "a key must be plain text, not " + strconv.Quote(Clip(child.Value))}
		case mapping && i%2 == 1:
			w.out = append(w.out, ':')
		case i > 0:
			w.out = append(w.out, ',')
		}
		if err := w.node(child, depth+1); err != nil {
			return err
		}
	}
	w.out = append(w.out, brackets[1])
	return nil
}

func (w *jsonWriter) scalar(n *yaml.Node) (err error) {
	switch n.ShortTag() {
	case "!!str", "!!timestamp":
		w.out, err = jsontext.AppendQuote(w.out, n.Value)
	case "!!null":
		w.out = append(w.out, "null"...)
	case "!!bool":
		value := strings.ToLower(n.Value)
		if value != "true" && value != "false" {
			return &Error{Line: n.Line, Reason: strconv.Quote(Clip(n.Value)) + " is neither true nor false"}
		}
		w.out = append(w.out, value...)
	case "!!int", "!!float":
		// YAML readers disagree on 0755, 0x10 and 1_000, so only JSON's spelling is taken.
		if value := jsontext.Value(n.Value); value.Kind() != '0' || !value.IsValid() {
			return &Error{Line: n.Line, Reason: "write " + Clip(n.Value) + " as a plain decimal integer, or quote it if it is text"}
		}
		w.out = append(w.out, n.Value...)
	default:
		return errTag(n)
	}
	return err
}

func errTag(n *yaml.Node) error {
	return &Error{Line: n.Line, Reason: "the YAML tag " + strconv.Quote(Clip(n.ShortTag())) + " has no meaning in JSON"}
}
