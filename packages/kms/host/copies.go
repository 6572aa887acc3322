package kmshost

import (
	"bytes"
	"slices"
	"strings"
)

// minCopy is the length from which a value is looked for in other text. A shorter
// one, such as "postgres", would be found where it is no copy.
const minCopy = 12

// scrub returns env without the secrets' own variables, and with each copy of a
// value in another variable replaced by its stand-in.
func (set secrets) scrub(env []string) (scrubbed []string) {
	// A value that holds another is replaced first, so that no part of it is left.
	longest := slices.SortedFunc(slices.Values(set), func(a, b *secret) int { return len(b.value) - len(a.value) })
	for _, entry := range env {
		name, text, _ := strings.Cut(entry, "=")
		if slices.ContainsFunc(set, func(s *secret) bool { return s.Name == name }) {
			continue
		}
		value := []byte(text)
		for _, s := range longest {
			if len(s.value) >= minCopy {
				value = bytes.ReplaceAll(value, s.value, []byte(s.StandIn))
			}
		}
		scrubbed = append(scrubbed, name+"="+string(value))
	}
	return scrubbed
}

// within returns the name of a secret whose value is in text, or "".
func (set secrets) within(text []byte) string {
	for _, s := range set {
		if len(s.value) >= minCopy && bytes.Contains(text, s.value) {
			return s.Name
		}
	}
	return ""
}
