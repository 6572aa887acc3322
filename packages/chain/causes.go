package chain

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/level/l4"
	"github.com/sharness-ai/sharness-go/packages/level/l5"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func parse[T any](text []byte, into *T) bool { return json.Unmarshal(text, into) == nil }

// termCauses links the terms of level 4 or 3, by pointer, to those of the level
// above. A fragment passes down as it is. Any other key is changed, and is the
// cause of what then differs.
func termCauses(doors policy.Vocabularies, text []byte, upper, lower []Term) causes {
	found, passed, count := causes{}, causes{}, map[string]int{}
	for _, t := range lower {
		count[t.meaning()]++
	}
	keys := causes{}
	for _, t := range upper {
		if strings.HasPrefix(t.Key, "with.") && count[t.meaning()] > 0 {
			passed[t.Of+t.meaning()] = []Term{t}
			passed[t.meaning()] = []Term{t} // an unnamed fragment may have moved up the list
		} else {
			keys[t.Key] = append(keys[t.Key], t)
		}
	}
	for _, t := range lower {
		found[t.Pointer] = passed[t.Of+t.meaning()]
		if found[t.Pointer] == nil {
			found[t.Pointer] = passed[t.meaning()]
		}
	}
	for _, first := range upper {
		entries := keys[first.Key]
		delete(keys, first.Key)
		left := compileChanged(doors, text, entries)
		if left == nil {
			continue
		}
		byValue := causes{}
		for _, t := range entries {
			byValue[string(t.Value)] = []Term{t}
		}
		for _, t := range lower {
			if left[t.meaning()] >= count[t.meaning()] {
				continue
			} else if same := byValue[string(t.Value)]; same != nil {
				found[t.Pointer] = append(found[t.Pointer], same...)
			} else {
				found[t.Pointer] = append(found[t.Pointer], entries...)
			}
		}
	}
	return found
}

// compileChanged counts the terms of the level below once the entries have other
// values. It returns nil if no such document compiles.
func compileChanged(doors policy.Vocabularies, text []byte, entries []Term) map[string]int {
	if entries == nil {
		return nil
	}
	for _, ending := range []string{`/x"`, `x"`} {
		var changed []byte
		done := 0
		for _, t := range entries {
			changed, done = append(changed, text[done:t.end]...), t.end
			switch t.Value.Kind() {
			case '"':
				changed = append(changed[:len(changed)-1], ending...)
			case '0':
				changed = append(changed, '1')
			}
		}
		if below, err := compileText(doors, entries[0].Level, append(changed, text[done:]...)); err == nil {
			count := map[string]int{}
			for _, t := range termsOf(doors, entries[0].Level-1, below) {
				count[t.meaning()]++
			}
			return count
		}
	}
	return nil
}

// compileText compiles level 5 or 4, without the checks that a changed value would fail.
func compileText(doors policy.Vocabularies, level int, text []byte) ([]byte, error) {
	if level == 5 {
		return through(text, l5.Compile)
	}
	return through(text, func(role *policy.Role) (*policy.Nouns, error) { return l4.Compile(doors, nil, role) })
}

func through[From, To any](text []byte, compile func(*From) (*To, error)) ([]byte, error) {
	var from From
	if err := json.Unmarshal(text, &from); err != nil {
		return nil, err
	}
	to, err := compile(&from)
	if err != nil {
		return nil, err
	}
	if text, err = json.Marshal(to); err != nil {
		return nil, err
	}
	return policy.Canonical(text)
}

// mostLeftOut bounds how often a whole level-3 document is compiled for one trace.
const mostLeftOut = 128

// rowCauses links rows, by their text, to the terms of level 3. Most terms give
// their rows when compiled alone. One that needs others, as a secret needs its
// sites, is the cause of the rows that go when it is left out.
func rowCauses(doors policy.Vocabularies, text []byte, terms []Term, rows []Row) causes {
	found, open := causes{}, map[string]bool{}
	for _, row := range rows {
		open[row.asWritten().String()] = true
	}
	// A door's key among the files changes the rows of the keys beside it.
	isDoorFiles := func(name string) bool {
		return slices.ContainsFunc(doors.Keys(policy.InFiles), func(k policy.Key) bool { return name == "files."+k.Name })
	}
	var dependent []Term
	for _, t := range terms {
		gives, explains := rowsOf(doors, t.alone()), false
		for row := range gives {
			if _, ok := open[row]; ok {
				found[row], open[row], explains = append(found[row], t), false, true
			}
		}
		if name := strings.TrimPrefix(t.Key, "with."); (!explains || name == "files.exec" || isDoorFiles(name)) && name != "env" {
			dependent = append(dependent, t)
		}
	}
	var rest []string
	for row, unexplained := range open {
		if unexplained {
			rest = append(rest, row)
		}
	}
	if rest == nil || text == nil {
		return found
	}
	whole := rowsOf(doors, text)
	for _, t := range dependent[:min(len(dependent), mostLeftOut)] {
		if left := rowsOf(doors, t.without(text)); left != nil {
			for _, row := range rest {
				if whole[row] && !left[row] {
					found[row] = append(found[row], t)
				}
			}
		}
	}
	return found
}

// rowsOf returns the rows of a level-3 text, or nil if it does not compile.
func rowsOf(doors policy.Vocabularies, text []byte) map[string]bool {
	var nouns policy.Nouns
	if !parse(text, &nouns) {
		return nil
	}
	m, err := l3.Compile(doors, &nouns)
	var lent []policy.Op
	if err != nil {
		lent = complete(doors, &nouns.Grants)
		for i := range nouns.With {
			lent = append(lent, complete(doors, &nouns.With[i].Grants)...)
		}
		m, err = l3.Compile(doors, &nouns)
	}
	if err != nil {
		return nil
	}
	rows := map[string]bool{}
	for _, row := range flatten(doors, m) {
		if !slices.Contains(lent, row.Op) {
			rows[row.asWritten().String()] = true
		}
	}
	return rows
}

// complete lets a part of a door's key compile without the rest. The rows of the ops
// that it returns are then not that part's.
func complete(doors policy.Vocabularies, g *policy.Grants) (lent []policy.Op) {
	for _, door := range policy.Having[policy.Completer](doors) {
		lent = append(lent, door.Complete(g))
	}
	return lent
}
