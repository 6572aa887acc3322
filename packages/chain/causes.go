package chain

import (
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
func termCauses(text []byte, upper, lower []Term) causes {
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
		if found[t.Pointer] = passed[t.Of+t.meaning()]; found[t.Pointer] == nil {
			found[t.Pointer] = passed[t.meaning()]
		}
	}
	for _, first := range upper {
		entries := keys[first.Key]
		delete(keys, first.Key)
		left := compileChanged(text, entries)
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
func compileChanged(text []byte, entries []Term) map[string]int {
	if entries == nil {
		return nil
	}
	for _, ending := range []string{`/x"`, `x"`} {
		var changed []byte
		done := 0
		for _, t := range entries {
			switch changed, done = append(changed, text[done:t.end]...), t.end; t.Value.Kind() {
			case '"':
				changed = append(changed[:len(changed)-1], ending...)
			case '0':
				changed = append(changed, '1')
			}
		}
		if below, err := compileText(entries[0].Level, append(changed, text[done:]...)); err == nil {
			count := map[string]int{}
			for _, t := range termsOf(entries[0].Level-1, below) {
				count[t.meaning()]++
			}
			return count
		}
	}
	return nil
}

// compileText compiles level 5 or 4, without the checks that a changed value would fail.
func compileText(level int, text []byte) ([]byte, error) {
	if level == 5 {
		return through(text, l5.Compile)
	}
	return through(text, l4.Compile)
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
func rowCauses(text []byte, terms []Term, rows []Row) causes {
	found, open := causes{}, map[string]bool{}
	for _, row := range rows {
		open[row.asWritten().String()] = true
	}
	var dependent []Term
	for _, t := range terms {
		gives, explains := rowsOf(t.alone()), false
		for row := range gives {
			if _, ok := open[row]; ok {
				found[row], open[row], explains = append(found[row], t), false, true
			}
		}
		if name := strings.TrimPrefix(t.Key, "with."); (!explains || name == "files.guard" || name == "files.exec") && name != "env" {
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
	whole := rowsOf(text)
	for _, t := range dependent[:min(len(dependent), mostLeftOut)] {
		if left := rowsOf(t.without(text)); left != nil {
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
func rowsOf(text []byte) map[string]bool {
	var nouns policy.Nouns
	if !parse(text, &nouns) {
		return nil
	}
	m, err := l3.Compile(&nouns)
	lent := false
	if err != nil {
		lent = complete(&nouns.Grants)
		for i := range nouns.With {
			lent = complete(&nouns.With[i].Grants) || lent
		}
		m, err = l3.Compile(&nouns)
	}
	if err != nil {
		return nil
	}
	rows := map[string]bool{}
	for _, row := range flatten(m) {
		if !lent || row.Op != policy.OpRun {
			rows[row.asWritten().String()] = true
		}
	}
	return rows
}

// complete lets a part of a door's key compile without the rest. It reports whether
// it lent the commands a profile, whose row is then not the text's.
func complete(g *policy.Grants) (lent bool) {
	if g.Model != nil { // a twin needs no upstream, and has the same rows
		g.Model.Twin = true
	}
	if lent = g.Commands != nil && g.Commands.Profiles == nil; lent {
		g.Commands.Profiles, g.Commands.Exclusive = []string{policy.ProfileAnalyse}, g.Commands.App.Exec != nil || g.Commands.App.Sites != nil
	}
	return lent
}
