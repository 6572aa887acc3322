package terminal

import (
	"bytes"
	"slices"
	"strings"
)

const (
	endString = "\x1b\\"
	bell      = "\a"
)

// changes is a set of what a command has done to the terminal that could conceal a later line.
// Only these are reset, so that plain output stays plain and the person's own colours stay.
type changes uint8

const (
	attributes changes = 1 << iota // of characters, and their set
	modes
	margins
	link
	colours
)

// changesOf takes a sequence that is allowed.
func changesOf(sequence []byte) changes {
	body, final := sequence[2:], sequence[len(sequence)-1]
	switch sequence[1] {
	case '[':
		if final == 'r' || final == 'h' && hasParameter(body, "69") {
			return attributes | modes | margins // CSI ? r restores modes
		} else if (final == 'h' || final == 'l') && hasParameter(body, "4", "7", "2026") {
			return attributes | modes
		}
	case ']':
		number, rest, _ := bytes.Cut(body, []byte(";"))
		if string(number) == "8" {
			return attributes | link
		} else if slices.Contains([]string{"4", "5", "10", "11", "21"}, string(number)) && setsColour(string(rest)) {
			return attributes | colours
		}
	}
	return attributes
}

// setsColour reports whether a list has anything but indexes and questions.
func setsColour(list string) bool {
	return slices.ContainsFunc(strings.Split(list, ";"), func(item string) bool {
		return item != "?" && !strings.HasSuffix(item, "=?") && !consistsOf(item, digits+"-")
	})
}

// reset returns the sequences that undo the changes. They leave the cursor and the screen's content alone.
func (c changes) reset() (all string) {
	for _, each := range []struct {
		change changes
		undo   string
	}{
		{margins, "\x1b7\x1b[?69l\x1b[r\x1b8"}, // CSI r moves the cursor, so it is saved
		{modes, "\x1b[4l\x1b[?7h\x1b[?2026l"},  // overwrite, wrap long lines, draw at once
		{link, "\x1b]8;;" + endString},
		{colours, "\x1b]104" + endString + "\x1b]110" + endString + "\x1b]111" + endString},
		{attributes, "\x1b[0m\x1b(B\x0f"},
	} {
		if c&each.change != 0 {
			all += each.undo
		}
	}
	return all
}
