package policy

import (
	"bytes"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// slipHint names the usual cause of a parser's complaint.
func slipHint(reason string) string {
	has := func(text string) bool { return strings.Contains(reason, text) }
	inYAML := strings.HasPrefix(reason, "invalid YAML")
	switch {
	case has("character '`' at start of value"), inYAML && has("in \"```"):
		return "; remove the Markdown fence"
	case has("character '/' at start of value"), has("character '#' at start of value"):
		return "; JSON has no comments, but YAML does"
	case has("character ',' at start of value"):
		return "; JSON allows no comma before } or ], and none twice"
	case inYAML && has(`in "\t`):
		return "; indent with spaces, not tabs"
	case inYAML && (has(" @") || has("[@") || has(" *") || has("[*")):
		return `; a value that starts with @ or * needs quotes, as in "@npm"`
	}
	return ""
}

// noBreakHint finds a no-break space that indents a line, or follows its first
// "-" or key. YAML takes it for text, and complains of something else.
func noBreakHint(text []byte) string {
	n := 0
	for line := range bytes.Lines(text) {
		n++
		before, _, found := bytes.Cut(line, []byte("\u00a0"))
		if lead := strings.TrimLeft(string(before), " -"); found && (lead == "" || ConsistsOf(strings.TrimSuffix(lead, ":"), "_") && strings.HasSuffix(lead, ":")) {
			return "; line " + strconv.Itoa(n) + " has a no-break space where YAML needs a plain one"
		}
	}
	return ""
}

// lineCursor moves forward through a YAML text, so that each byte is searched once.
type lineCursor struct {
	// rest is what remains of the line with this number, and unread what follows it.
	number       int
	rest, unread string
}

// refuseFoldedItems refuses a list's unquoted item that runs over a line's end.
// YAML joins an item that is indented too far, or lacks its comma, to the one
// before, and a list of paths to hide would then hide neither.
func (c *lineCursor) refuseFoldedItems(n *yaml.Node, depth int) error {
	for _, child := range n.Content {
		if n.Kind == yaml.SequenceNode && child.Kind == yaml.ScalarNode && child.Style == 0 && strings.ContainsAny(child.Value, " \n") && !c.passes(child) {
			return &Error{Line: child.Line, Reason: "YAML reads this line and the next as the one item " + strconv.Quote(Clip(child.Value)) + "; line up the dashes, add the missing comma, or quote the item"}
		}
		if depth < maxDepth { // deeper ones are refused anyway
			if err := c.refuseFoldedItems(child, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// passes moves past a scalar, if the whole of it stands on its first line.
func (c *lineCursor) passes(scalar *yaml.Node) (found bool) {
	for ; c.number < scalar.Line; c.number++ {
		end := strings.IndexAny(c.unread, "\r\n\u0085\u2028\u2029")
		if end < 0 {
			c.rest, c.unread = c.unread, ""
			continue
		}
		c.rest, c.unread = c.unread[:end], c.unread[end:]
		for _, lineBreak := range []string{"\r\n", "\r", "\n", "\u0085", "\u2028", "\u2029"} {
			if after, ok := strings.CutPrefix(c.unread, lineBreak); ok {
				c.unread = after
				break
			}
		}
	}
	_, c.rest, found = strings.Cut(c.rest, scalar.Value)
	return found
}
