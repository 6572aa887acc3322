package dbdoor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

func (s *step) pageSize() int64 { return cmp.Or(s.Limit, 1000) }

// selection returns the statement of a select, and the columns that it gives.
func (s *step) selection() (*statement, []Column, error) {
	columns, err := s.returned()
	if err != nil {
		return nil, nil, err
	} else if columns == nil {
		columns = s.columnsThat(s.readable)
	}
	if len(columns) == 0 {
		return nil, nil, wire.Deny(s.limits[0].Row.String(), "the rows leave no column of %s", s.Table)
	}
	if empty := strings.Join(strings.Fields(string(s.Where)), "") == "{}"; empty {
		s.Where = nil
	}
	q := s.begin("SELECT ", quoted(columns), " FROM ", s.table.ref())
	if err := s.where(q); err != nil {
		return nil, nil, err
	}
	order, err := s.order(columns)
	return q.add(" ORDER BY ", order, " LIMIT ", q.bind(integer(s.pageSize()+1)), " OFFSET ", q.bind(integer(s.Offset))), columns, err
}

func (s *step) selectRecords() error {
	q, columns, err := s.selection()
	if err != nil {
		return err
	}
	var count int64
	return s.query(q, func(values []Value) error {
		count++
		if count > s.pageSize() {
			s.more = true
			return nil
		}
		return s.keep(columns, values)
	})
}

// order breaks every tie by columns that the caller may see. Left to the engine,
// records would come in the order of a key or an index that may be hidden.
func (s *step) order(shown []Column) (string, error) {
	var terms []string
	by := func(c *Column, descending bool) {
		term, nulls := operand(c), " NULLS FIRST"
		if descending {
			term, nulls = term+" DESC", " NULLS LAST"
		}
		if !c.Required {
			term += nulls
		}
		terms = append(terms, term)
	}
	for _, written := range s.Order {
		name, descending := strings.CutPrefix(written, "-")
		c, err := s.readable(name)
		if err != nil {
			return "", err
		}
		by(c, descending)
	}
	notKey := func(c Column) bool { return !c.Key }
	key := slices.DeleteFunc(slices.Clone(s.table.Columns), notKey)
	if len(key) == 0 || len(key) != len(slices.DeleteFunc(s.columnsThat(s.readable), notKey)) {
		key = shown
	}
	for _, c := range key {
		by(&c, false)
	}
	return strings.Join(terms, ", "), nil
}
