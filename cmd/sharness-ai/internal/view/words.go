package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Word is something that the author wrote, or that a profile added, with the rows
// of it that are held in one way.
type Word struct {
	// Key is the author's own, or "profile NAME" or "preset NAME" if Added.
	Key    string   `json:"key"`
	Values []string `json:"values"`
	Added  bool     `json:"added"`
	policy.Hold
	// Rows are positions in the report's rows.
	Rows []int `json:"rows"`
}

// written returns the key and values that a row is reported under.
func written(top int, t chain.Trace) (key string, values []string) {
	terms := t.At(top)
	if t.Row.Builtin || len(terms) == 0 {
		if site, err := netsite.Of(t.Row.Row); err == nil && t.Row.Door != "" && t.Row.Where == nil {
			return t.Row.From, []string{site.String()}
		}
		return t.Row.From, []string{t.Row.String()}
	} else if top <= 2 { // these are written as rows
		return cmp.Or(t.Row.Door, policy.RoleApp), []string{t.Row.String()}
	}
	key = Key(terms[0])
	for _, term := range terms {
		if Key(term) == key {
			values = append(values, Value(term))
		} else {
			values = append(values, Key(term)+" "+Value(term))
		}
	}
	return key, values
}

// Words groups every row under what was written at the level top. The author's
// own come first.
func Words(top int, traces []chain.Trace) []Word {
	type heading struct {
		key   string
		added bool
		hold  policy.Hold
	}
	var all groups[heading, int]
	values, first := map[heading][]string{}, map[string]int{}
	for i, t := range traces {
		key, more := written(top, t)
		h := heading{key, t.Row.Builtin, t.Row.Hold}
		all.add(h, i)
		values[h], first[key] = append(values[h], more...), cmp.Or(first[key], i+1)
	}
	words := make([]Word, len(all.keys))
	for i, h := range all.keys {
		words[i] = Word{Key: h.key, Values: policy.Distinct(values[h]), Added: h.added, Hold: h.hold, Rows: all.lists[h]}
	}
	slices.SortStableFunc(words, func(a, b Word) int { return cmp.Or(a.rank()-b.rank(), first[a.Key]-first[b.Key]) })
	return words
}

func (w Word) rank() int {
	switch {
	case w.Added:
		return 2
	case strings.HasPrefix(w.Key, "with"):
		return 1
	}
	return 0
}

// lineWidth is how much of a list of values goes on one line.
const lineWidth = 64

// Lines returns the cells of a table of barrier, holder and words. What a profile
// adds is one line, but for its rows that hold less than they say.
func Lines(words []Word, rows []chain.Row) (table [][]string) {
	var added groups[string, Word]
	var own groups[[2]string, string] // the holders, by barrier and words
	for _, w := range words {
		if w.Added {
			added.add(w.Key, w)
			continue
		}
		for _, line := range w.lines(w.Key) {
			own.add([2]string{line[0], line[2]}, line[1])
		}
	}
	for _, line := range own.keys {
		holders := strings.Split(strings.Join(own.lists[line], ", "), ", ")
		table = append(table, []string{line[0], strings.Join(policy.Distinct(holders), ", "), line[1]})
	}
	for _, key := range added.keys {
		var weak [][]string
		var holders, values []string
		var ops groups[string, int]
		idle := 0
		for _, w := range added.lists[key] {
			switch w.Barrier {
			case policy.NoBarrier:
				idle += len(w.Rows)
			case policy.Boundary:
				holders, values = append(holders, strings.Split(w.HeldBy, ", ")...), append(values, w.Values...)
				for _, i := range w.Rows {
					ops.add(string(rows[i].Op), i)
				}
			default:
				weak = append(weak, w.lines(key+" adds")...)
			}
		}
		if len(values) > 4 {
			values = nil
			for _, op := range ops.keys {
				values = append(values, Count(len(ops.lists[op]), op+" row"))
			}
		}
		line := []string{string(policy.Boundary), strings.Join(policy.Distinct(holders), ", "), key + " adds " + policy.List(values, len(values))}
		if values != nil && idle > 0 {
			line[2] += fmt.Sprintf(", and %d with nothing to hold here", idle)
		} else if idle > 0 {
			line = []string{string(policy.NoBarrier), "nothing", key + " adds " + Count(idle, "row") + " with nothing to hold here"}
		}
		if values != nil || idle > 0 {
			table = append(table, line)
		}
		table = append(table, weak...)
	}
	return table
}

func (w Word) lines(key string) (table [][]string) {
	for rest := w.Values; len(rest) > 0; {
		n, width := 1, len(rest[0])
		for ; n < len(rest) && width+len(rest[n])+2 <= lineWidth; n++ {
			width += len(rest[n]) + 2
		}
		text := key + " " + strings.Join(rest[:n], ", ")
		rest = rest[n:]
		if w.Note != "" && len(rest) == 0 {
			text += "  (" + w.Note + ")"
		}
		table = append(table, []string{string(w.Barrier), w.HeldBy, text})
	}
	return table
}
