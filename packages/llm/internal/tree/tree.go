// Package tree reads JSON in one pass, and keeps where each value lies, so that
// one string can be replaced and every other byte left alone.
package tree

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxDepth  = 256
	maxValues = 1 << 20
	// maxAsked is lower, since the app chooses how many requests are read at once, and a node takes some 100 bytes.
	maxAsked = 300_000
)

// ErrTooLarge is the error of a text that may well be JSON.
var ErrTooLarge = errors.New("the body has more than 300,000 values, or for a reply 1,048,576, or 256 levels of nesting")

// Node is a JSON value. A nil node is an absent one, and its methods return zero.
type Node struct {
	// Key is its name in its object, and End the offset just after it.
	Key string
	End int
	raw []byte
	all []*Node
}

type parser struct {
	*jsontext.Decoder
	text []byte
	// left is how many more values it takes.
	left int
}

// Parse reads one value. It refuses a repeated key, which readers take in different ways.
func Parse(text []byte) (*Node, error) { return parse(text, maxValues) }

// ParseRequest is [Parse] for what the app sends.
func ParseRequest(text []byte) (*Node, error) { return parse(text, maxAsked) }

func parse(text []byte, most int) (*Node, error) {
	// JavaScript writes half a surrogate pair when it cuts a string.
	p := parser{Decoder: jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true)), text: text, left: most}
	n, err := p.value()
	if err != nil {
		return nil, err
	} else if _, err := p.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the value")
	}
	return n, nil
}

func (p *parser) value() (n *Node, err error) {
	p.left--
	if p.left < 0 || p.StackDepth() > maxDepth {
		return nil, ErrTooLarge
	}
	n = new(Node)
	kind := p.PeekKind()
	if kind != '{' && kind != '[' {
		raw, err := p.ReadValue()
		n.End = int(p.InputOffset())
		n.raw = p.text[n.End-len(raw) : n.End]
		return n, err
	}
	_, _ = p.ReadToken() // it has been seen
	start := p.InputOffset() - 1
	for p.PeekKind() != '}' && p.PeekKind() != ']' {
		var key string
		if kind == '{' {
			token, err := p.ReadToken()
			if err != nil {
				return nil, err
			}
			key = token.String()
		}
		child, err := p.value()
		if err != nil {
			return nil, err
		}
		child.Key, n.all = key, append(n.all, child)
	}
	_, err = p.ReadToken()
	n.End = int(p.InputOffset())
	n.raw = p.text[start:n.End]
	return n, err
}

// Raw returns the value as it was written.
func (n *Node) Raw() []byte {
	if n == nil {
		return nil
	}
	return n.raw
}

// Kind returns the value's kind.
func (n *Node) Kind() jsontext.Kind { return jsontext.Value(n.Raw()).Kind() }

// Children returns an array's elements, or an object's members.
func (n *Node) Children() []*Node {
	if n == nil {
		return nil
	}
	return n.all
}

// Get returns an object's member. A null counts as absent.
func (n *Node) Get(key string) *Node {
	for _, child := range n.Children() {
		if child.Key == key && child.Kind() != 'n' {
			return child
		}
	}
	return nil
}

// Bytes returns a string's text, which must not be changed.
func (n *Node) Bytes() []byte {
	if n.Kind() != '"' {
		return nil
	} else if bytes.IndexByte(n.raw, '\\') < 0 {
		return n.raw[1 : len(n.raw)-1]
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(n.raw)), n.raw) // invalid UTF-8 is replaced
	return text
}

// Text returns the member of that key, if it is a string.
func (n *Node) Text(key string) string { return string(n.Get(key).Bytes()) }

// Count returns the member of that key, if it is a number from 0 to 2^40, rounded down.
func (n *Node) Count(key string) int64 {
	number, err := strconv.ParseFloat(string(n.Get(key).Raw()), 64)
	if err != nil {
		return 0
	}
	return int64(min(max(number, 0), 1<<40))
}

// Is reports whether the member of that key is true.
func (n *Node) Is(key string) bool { return n.Get(key).Kind() == 't' }
