// Package secrets finds keys and tokens in text, by the patterns in patterns.json.
//
// It recognises formats, so it stops accidents and plain copying. It does not see
// a secret that has been encoded, compressed or spread over several files.
package secrets

import (
	"bytes"
	_ "embed"
	"math/bits"
	"regexp"
	"sync"

	"github.com/go-json-experiment/json"
)

// Window is more than the longest text that a pattern needs to recognise a secret.
const Window = 1024

//go:embed patterns.json
var patternsJSON []byte

// pattern is a literal start of three bytes or more, then text that matches Rest.
// Only the starts are searched for, so clean text never reaches a regular expression.
type pattern struct {
	Kind   string   `json:"kind"`
	Starts []string `json:"starts"`
	// Boundary is "word" or "line" if the start must begin one.
	Boundary string `json:"boundary"`
	// Label says that the start is no part of the secret.
	Label bool   `json:"label"`
	Rest  string `json:"rest"`
	rest  func() *regexp.Regexp
}

func patterns() []pattern {
	var file struct {
		Patterns []pattern `json:"patterns"`
	}
	if err := json.Unmarshal(patternsJSON, &file, json.RejectUnknownMembers(true)); err != nil {
		panic("secrets: patterns.json: " + err.Error())
	}
	for i := range file.Patterns {
		p := &file.Patterns[i]
		p.rest = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + p.Rest + `)`) })
	}
	return file.Patterns
}

type start struct {
	text []byte
	*pattern
}

// table finds every pattern's starts in one pass. Bit i%64 of masks[n][c] is set
// if byte n of start i is c.
type table struct {
	starts []start
	masks  [3][256]uint64
}

var index = sync.OnceValue(func() *table {
	x, all := new(table), patterns()
	for i := range all {
		for _, text := range all[i].Starts {
			for n := range x.masks {
				x.masks[n][text[n]] |= 1 << (len(x.starts) % 64)
			}
			x.starts = append(x.starts, start{[]byte(text), &all[i]})
		}
	}
	return x
})

// Find returns the kind of a secret in text, such as "private key", or "".
func Find(text []byte) (kind string) { return find(text, 0, 0) }

// FindJoined returns the kind of a secret that adding head to a text ending in
// tail would complete. [Window] bytes of each are enough.
func FindJoined(tail, head []byte) (kind string) {
	return find(append(tail[:len(tail):len(tail)], head...), 0, len(tail))
}

// Mask returns s or, if it holds a secret, a note in its place.
func Mask(s string) string {
	if kind := Find([]byte(s)); kind != "" {
		return "[withheld: " + kind + "]"
	}
	return s
}

// find looks for a secret that starts at or after from, and that text[:known]
// does not hold by itself.
func find(text []byte, from, known int) (kind string) {
	x := index()
	for at := from; at+shortest <= len(text); at++ {
		for may := x.masks[0][text[at]] & x.masks[1][text[at+1]] & x.masks[2][text[at+2]]; may != 0; may &= may - 1 {
			for i := bits.TrailingZeros64(may); i < len(x.starts); i += 64 {
				s, rest := x.starts[i], at+len(x.starts[i].text)
				found := bytes.HasPrefix(text[at:], s.text) && s.begins(text[:at]) && s.matches(text[rest:])
				if found && (rest > known || !s.matches(text[rest:known])) {
					return s.Kind
				}
			}
		}
	}
	return ""
}

// shortest is the least text that any pattern matches.
const shortest = 16

func (p *pattern) matches(rest []byte) bool { return p.rest().Match(rest[:min(len(rest), Window)]) }

// begins reports whether the pattern may start after before.
func (p *pattern) begins(before []byte) bool {
	n := len(before)
	if n == 0 || p.Boundary == "" {
		return true
	}
	last := before[n-1]
	if p.Boundary == "line" {
		return last == '\n'
	}
	escaped := n >= 2 && before[n-2] == '\\' || n >= 3 && before[n-3] == '%'
	return !isAlphanumeric(last) || escaped
}
