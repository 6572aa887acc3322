// Package secrets finds keys and tokens in text, by the patterns in patterns.json.
//
// It recognises formats, so it stops accidents and plain copying. It does not see
// a secret that has been encoded, compressed or spread over several files.
package secrets

import (
	"bytes"
	_ "embed"
	"regexp"
	"sync"

	"github.com/go-json-experiment/json"
)

// Window is more than the longest text that a pattern needs to recognise a secret.
const Window = 1024

//go:embed patterns.json
var patternsJSON []byte

// pattern is a literal start, then text that matches Rest. Only the starts are
// searched for, so clean text never reaches a regular expression.
type pattern struct {
	Kind   string   `json:"kind"`
	Starts []string `json:"starts"`
	// Boundary is "word" or "line" if the start must begin one.
	Boundary string `json:"boundary"`
	Rest     string `json:"rest"`
	rest     func() *regexp.Regexp
}

var patterns = sync.OnceValue(func() []pattern {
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
	if len(text) < shortest {
		return ""
	}
	for _, p := range patterns() {
		for _, start := range p.Starts {
			for at := from; ; at++ {
				i := bytes.Index(text[at:], []byte(start))
				if i < 0 {
					break
				}
				at += i
				rest := at + len(start)
				if p.begins(text[:at]) && p.matches(text[rest:]) && (rest > known || !p.matches(text[rest:known])) {
					return p.Kind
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
	inWord := last >= '0' && last <= '9' || last|0x20 >= 'a' && last|0x20 <= 'z'
	escaped := n >= 2 && before[n-2] == '\\' || n >= 3 && before[n-3] == '%'
	return !inWord || escaped
}
