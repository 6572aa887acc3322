package dbdoor

import (
	"strconv"
	"strings"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
)

// statement is SQL as it is being written, and its values.
type statement struct {
	Dialect
	sql  strings.Builder
	args []Value
}

// add takes only the door's own words and quoted names.
func (s *statement) add(words ...string) *statement {
	for _, word := range words {
		s.sql.WriteString(word)
	}
	return s
}

// bind returns the parameter that stands for a value.
func (s *statement) bind(v Value) string {
	s.args = append(s.args, v)
	return s.Parameter + strconv.Itoa(len(s.args))
}

// operand returns a column as it is compared and ordered.
func operand(c *Column) string {
	if c.Kind == Document {
		return asText(c)
	}
	return Quote(c.Name) + c.Collate
}

func asText(c *Column) string { return "CAST(" + Quote(c.Name) + " AS TEXT)" }

// filter adds a condition that holds when every test does. Their columns exist.
func (s *statement) filter(t *Table, tests []dbrules.Test) error {
	s.add("(1=1")
	for _, test := range tests {
		c := t.column(test.Column)
		var parameters []string
		for _, written := range test.Values {
			v, err := valueFor(c, written)
			if err != nil {
				return err
			}
			parameters = append(parameters, s.bind(v))
		}
		switch list := strings.Join(parameters, ", "); {
		case test.Is == dbrules.Contains:
			s.add(" AND ", s.Find, "(", asText(c), ", ", list, ") > 0")
		case list == "":
			s.add(" AND ", Quote(c.Name), " ", test.Is.Operator())
		default:
			s.add(" AND ", operand(c), " ", test.Is.Operator(), " (", list, ")")
		}
	}
	s.add(")")
	return nil
}

// records adds the condition of a limit that has one.
func (s *statement) records(t *Table, l dbrules.TableLimit) error {
	tests, err := dbrules.ParseFilter(l.Records)
	if err != nil {
		return err
	}
	return s.filter(t, tests)
}

func quoted(columns []Column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = Quote(c.Name)
	}
	return strings.Join(names, ", ")
}
