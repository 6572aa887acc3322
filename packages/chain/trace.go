package chain

import (
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Trace is a row with the terms that lead to it, and those that it leads to.
type Trace struct {
	Row Row
	// Terms are in order of level, the highest first. A level has none if nothing
	// written there bears on the row, as when a default profile brings it.
	Terms []Term
}

// At returns the trace's terms of one level.
func (t Trace) At(level int) []Term {
	return slices.DeleteFunc(slices.Clone(t.Terms), func(term Term) bool { return term.Level != level })
}

// Trace follows each of the chain's rows through every level. No link comes from
// a table of what the compilers are thought to do: each is found by compiling a
// term alone, changed or left out, and seeing what that does to the level below.
func (c Chain) Trace(rows []Row) []Trace {
	texts, terms := map[int][]byte{}, map[int][]Term{}
	for _, doc := range c {
		texts[doc.Level()], terms[doc.Level()] = doc.Canonical(), Terms(doc)
	}
	nouns := rowCauses(c.Doors(), texts[3], terms[3], rows)
	blanks, sentence := termCauses(c.Doors(), texts[4], terms[4], terms[3]), termCauses(c.Doors(), texts[5], terms[5], terms[4])
	profile := slices.DeleteFunc(slices.Clone(terms[4]), func(t Term) bool { return !strings.HasSuffix(t.Key, "profile") })
	manifest, kernel := rowTerms(c.Doors(), Body[*policy.Manifest](c), terms[2]), newEffects(c, terms[1])

	traces := make([]Trace, len(rows))
	for i, row := range rows {
		three := nouns[row.asWritten().String()]
		four := causesOf(three, blanks)
		if len(three) > 0 && (row.Builtin || four == nil) {
			four = append(four, profile...)
		}
		traces[i] = Trace{row, slices.Concat(causesOf(four, sentence), four, three, manifest[row.Door+" "+row.String()], kernel.of(row))}
	}
	return traces
}

// causes has the terms that lead to something of the level below.
type causes map[string][]Term

func causesOf(terms []Term, all causes) (found []Term) {
	seen := map[string]bool{}
	for _, term := range terms {
		for _, cause := range all[term.Pointer] {
			if !seen[cause.Pointer] {
				seen[cause.Pointer], found = true, append(found, cause)
			}
		}
	}
	return found
}

// rowTerms finds each row's own place in a manifest, by its door and text.
func rowTerms(doors policy.Vocabularies, m *policy.Manifest, terms []Term) causes {
	found := causes{}
	if m == nil {
		return found
	}
	for _, t := range terms {
		var row Row
		limit, isLimit := capOf(t)
		switch {
		case isLimit:
			row = limit
		case !strings.HasSuffix(t.Key, ".rows") || !parse(t.Value, &row.Row):
			continue
		}
		if strings.HasPrefix(t.Key, "doors.") {
			row.Door = t.Of
		} else if strings.HasPrefix(t.Key, "commands.") {
			row.Subject = doors.CommandRole(t.Of)
		}
		key := row.Door + " " + row.String()
		found[key] = append(found[key], t)
	}
	return found
}

func capOf(t Term) (row Row, ok bool) {
	_, name, isLimit := strings.Cut(t.Key, ".limits.")
	row.Op, row.Resource = OpCap, strings.TrimSuffix(name, "_mb")
	return row, isLimit && parse(t.Value, &row.Limit)
}
