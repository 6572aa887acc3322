package view

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Grid has a column for the app's own sandbox and for each door, and says what
// each level has to do with each.
type Grid struct {
	Columns []string    `json:"columns"`
	Levels  []GridLevel `json:"levels"`
}

// GridLevel is one level of a [Grid]. Level 0 is this host, and has no hash.
type GridLevel struct {
	Level int         `json:"level"`
	Name  string      `json:"name"`
	Hash  policy.Hash `json:"hash"`
	// Cells has each column's lines.
	Cells [][]string `json:"cells"`
}

// Doors returns a chain's doors, whatever level it was written at.
func Doors(c chain.Chain) (doors []policy.Door) {
	for _, p := range chain.Body[*policy.Mechanisms](c).Processes[1:] {
		doors = append(doors, *p.Door)
	}
	return doors
}

func columnOf(c chain.Chain, row chain.Row) string {
	if row.Door != "" {
		return policy.Door{Name: row.Door}.Vocabulary()
	} else if row.Subject != "" {
		return c.Doors().CommandsDoor()
	}
	return policy.RoleApp
}

// NewGrid sorts the traces into columns.
func NewGrid(c chain.Chain, traces []chain.Trace) Grid {
	g, targets := Grid{Columns: []string{policy.RoleApp}}, map[string]string{}
	for _, door := range Doors(c) {
		g.Columns = append(g.Columns, door.Vocabulary())
		targets[door.Vocabulary()] = fmt.Sprintf("%s (%s)", strings.TrimPrefix(door.Name, "sharness."), door.Mode)
	}
	var columns groups[string, chain.Trace]
	for _, t := range traces {
		columns.add(columnOf(c, t.Row), t)
	}
	for level := c[0].Level(); level >= 0; level-- {
		l := GridLevel{Level: level, Name: LevelName(level)}
		if level > 0 {
			l.Hash = c[c[0].Level()-level].Hash()
		}
		for _, column := range g.Columns {
			var lines []string
			if level == 2 && targets[column] != "" {
				lines = []string{targets[column]}
			}
			lines = append(lines, cell(level, columns.lists[column])...)
			for i := range lines {
				lines[i] = say.Plain(lines[i])
			}
			l.Cells = append(l.Cells, lines)
		}
		g.Levels = append(g.Levels, l)
	}
	return g
}

// cell names what a level says of some rows, and counts it where that is too much.
func cell(level int, traces []chain.Trace) (lines []string) {
	var keys groups[string, string]
	for _, t := range traces {
		if level == 0 {
			keys.add(string(t.Row.Barrier), "")
		}
		for _, term := range t.At(level) {
			keys.add(cellKey(term, t.Row))
		}
	}
	for _, key := range keys.keys {
		if values := policy.Distinct(slices.Clone(keys.lists[key])); level == 0 {
			lines = append(lines, key+": "+Count(len(keys.lists[key]), "row"))
		} else if len(values) > 3 {
			lines = append(lines, fmt.Sprintf("%s ×%d", key, len(values)))
		} else {
			for _, value := range values {
				lines = append(lines, strings.TrimSpace(key+" "+value))
			}
		}
	}
	if level == 0 {
		slices.Sort(lines)
	}
	return lines
}

// cellKey is shorter than [Key] and [Value], since the column says the rest.
func cellKey(t chain.Term, row chain.Row) (key, value string) {
	key, value = lastKey(t), Value(t)
	switch words := strings.Fields(value); {
	case key == "rows" && t.Level == 2:
		return string(row.Op), row.Resource
	case key == "rows":
		return "door rows", strings.TrimPrefix(value, string(row.Op)+" ")
	case key == "mounts":
		return words[0], strings.TrimPrefix(value, words[0]+" ")
	case key == "listeners":
		return "listen", words[0] + " " + words[1]
	case key == "kind":
		return t.Of + " network", value
	case key == "edges":
		return "edge", words[0] + " > " + words[3]
	case t.Value.Kind() == '{':
		value, _ = subjectOf(t)
	}
	return key, value
}

// Write draws the grid for a terminal of that many columns. If the doors do not fit
// side by side, they stand beneath each other within each level.
func (g Grid) Write(w io.Writer, terminal int) {
	const indent, narrowest, widest, label = "  ", 16, 44, 6
	width := min((terminal-len(indent))/len(g.Columns)-2, widest)
	names := strings.Fields(strings.ToUpper(strings.Join(g.Columns, " ")))
	line := func(cells []string) {
		var b strings.Builder
		for _, text := range cells {
			fmt.Fprintf(&b, "%-*s", width+2, clip(text, width))
		}
		fmt.Fprintln(w, strings.TrimRight(indent+b.String(), " "))
	}
	if width >= narrowest {
		line(names)
	}
	for _, l := range g.Levels {
		if l.Level == 0 {
			fmt.Fprintln(w, "\nlevel 0, ground: what holds the rows on this host")
		} else {
			fmt.Fprintf(w, "\nlevel %d, %s: %s\n", l.Level, l.Name, l.Hash)
		}
		if width >= narrowest {
			for _, cells := range l.across() {
				line(cells)
			}
			continue
		}
		for i, lines := range l.Cells {
			name := names[i]
			for _, text := range lines {
				fmt.Fprintf(w, "%s%-*s %s\n", indent, label-1, name, clip(text, max(terminal-len(indent)-label, narrowest)))
				name = ""
			}
		}
	}
}

// across returns the level's lines, each with a cell for every column.
func (l GridLevel) across() (lines [][]string) {
	for column, texts := range l.Cells {
		for i, text := range texts {
			if i == len(lines) {
				lines = append(lines, make([]string, len(l.Cells)))
			}
			lines[i][column] = text
		}
	}
	return lines
}

func clip(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}
