package tree

import "slices"

// Edit replaces a range of a text.
type Edit struct {
	Begin, End int
	Text       []byte
}

// Replace returns the edit that writes raw in the value's place.
func (n *Node) Replace(raw []byte) Edit { return Edit{n.End - len(n.raw), n.End, raw} }

// Prepend returns the edit that gives an object with members a new first one.
func (n *Node) Prepend(member string) Edit {
	at := n.End - len(n.raw) + 1
	return Edit{at, at, []byte(member + ",")}
}

// Apply returns text with edits that do not overlap. With none it returns its argument.
func Apply(text []byte, edits []Edit) []byte {
	if len(edits) == 0 {
		return text
	}
	slices.SortFunc(edits, func(a, b Edit) int { return a.Begin - b.Begin })
	size := len(text)
	for _, e := range edits {
		size += len(e.Text) - (e.End - e.Begin)
	}
	out, done := make([]byte, 0, size), 0
	for _, e := range edits {
		out, done = append(append(out, text[done:e.Begin]...), e.Text...), e.End
	}
	return append(out, text[done:]...)
}
