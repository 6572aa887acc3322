package dbdoor

import (
	"maps"
	"math/big"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

const (
	maxInserted = 1000
	maxChanged  = 100_000
)

// record has stored values by their columns.
type record map[string]Value

// change carries out an insert, an update or a delete, and then judges it.
func (s *step) change() error {
	returned, err := s.returned()
	if err != nil {
		return err
	}
	if rations := s.readLimits(); returned != nil && len(rations) > 0 {
		return deny(rations[0], "the row rations reading, so a change returns no columns")
	}
	sets, err := s.assignments()
	if err != nil {
		return err
	}
	var stored []record
	for _, set := range sets {
		q, err := s.write(set)
		if err != nil {
			return err
		}
		judged := s.checkedColumns(set)
		if err := s.returning(q, slices.Concat(returned, judged)); err != nil {
			return err
		}
		err = s.query(q, func(values []Value) error {
			s.changed++
			if s.changed > maxChanged {
				return wire.Reject(http.StatusRequestEntityTooLarge, "the request would change more than %d records of %s", maxChanged, s.Table).WithHint("narrow its where")
			}
			r, err := s.judge(judged, values[1+len(returned):])
			stored = append(stored, r)
			if err != nil || returned == nil {
				return err
			}
			return s.keep(returned, values[1:])
		})
		if err != nil {
			return err
		}
	}
	return s.charge(s.changed, stored)
}

// assignments returns the values of each statement.
func (s *step) assignments() (sets []record, _ error) {
	if s.Op == dbrules.OpDelete {
		return []record{nil}, nil
	}
	list := s.Values
	if list.Kind() == '{' {
		list = slices.Concat([]byte("["), list, []byte("]"))
	}
	var objects []map[string]jsontext.Value
	if err := json.Unmarshal(list, &objects); err != nil || len(objects) == 0 || s.Op == dbrules.OpUpdate && (s.Values.Kind() != '{' || len(objects[0]) == 0) {
		return nil, badRequest(`%s on %s needs "values", as in {"amount": 5}`, s.Op, s.Table)
	} else if len(objects) > maxInserted {
		return nil, wire.Reject(http.StatusRequestEntityTooLarge, "an insert takes %d records at most", maxInserted)
	}
	columns := map[string]*Column{}
	for _, object := range objects {
		set := record{}
		for _, name := range slices.Sorted(maps.Keys(object)) {
			var err error
			if columns[name] == nil {
				if columns[name], err = s.writable(name); err != nil {
					return nil, err
				}
			}
			if set[name], err = storable(columns[name], object[name]); err != nil {
				return nil, err
			}
		}
		sets = append(sets, set)
	}
	return sets, nil
}

// storable refuses a number that the column would round.
func storable(c *Column, written jsontext.Value) (Value, error) {
	v, err := valueFor(c, written)
	if err != nil || c.Scale == nil || v.Kind == Null {
		return v, err
	}
	step := number("1e" + strconv.Itoa(-*c.Scale))
	if step != nil && !new(big.Rat).Quo(v.Number(), step).IsInt() {
		return v, badRequest("the column %s keeps %d decimal places", c.Name, *c.Scale)
	}
	return v, nil
}

func (s *step) write(set record) (*statement, error) {
	q := s.begin()
	var names, parameters, pairs []string
	for _, name := range slices.Sorted(maps.Keys(set)) {
		parameter := q.bind(set[name])
		names, parameters, pairs = append(names, Quote(name)), append(parameters, parameter), append(pairs, Quote(name)+" = "+parameter)
	}
	switch {
	case s.Op == dbrules.OpDelete:
		return q, s.where(q.add("DELETE FROM ", s.table.ref()))
	case s.Op == dbrules.OpUpdate:
		return q, s.where(q.add("UPDATE", q.Abort, " ", s.table.ref(), " SET ", strings.Join(pairs, ", ")))
	case len(set) == 0:
		return q.add("INSERT", q.Abort, " INTO ", s.table.ref(), " DEFAULT VALUES"), nil
	}
	return q.add("INSERT", q.Abort, " INTO ", s.table.ref(), " (", strings.Join(names, ", "), ") VALUES (", strings.Join(parameters, ", "), ")"), nil
}

// checkedColumns returns the columns whose stored values the rows must see. An update
// answers for the numbers that it sets, and for those that may be computed from them.
func (s *step) checkedColumns(set record) []Column {
	return slices.DeleteFunc(slices.Clone(s.table.Columns), func(c Column) bool {
		_, isSet := set[c.Name]
		return !slices.ContainsFunc(slices.Concat(s.limits, s.keysToKeep()), func(l dbrules.TableLimit) bool {
			counted := l.Range != nil && l.Range.Field == c.Name || l.Total != nil && l.Total.Field == c.Name
			return slices.Contains(l.Once, c.Name) || counted && (s.Op == dbrules.OpInsert || isSet || c.Generated)
		})
	})
}

// bounding returns the limits whose records a stored record must be among.
func (s *step) bounding() []dbrules.TableLimit {
	return slices.DeleteFunc(slices.Clone(s.limits), func(l dbrules.TableLimit) bool { return l.Records == nil || s.Op == dbrules.OpDelete })
}

// returning asks for 1, the columns, and then 1 or 0 for each bounding limit.
func (s *step) returning(q *statement, columns []Column) error {
	q.add(" RETURNING 1")
	if len(columns) > 0 {
		q.add(", ", quoted(columns))
	}
	for _, l := range s.bounding() {
		if err := q.add(", CASE WHEN ").records(s.table, l); err != nil {
			return err
		}
		q.add(" THEN 1 ELSE 0 END")
	}
	return nil
}

// judge holds one stored record to the rows' ranges and records.
func (s *step) judge(columns []Column, values []Value) (record, error) {
	r := record{}
	for i, c := range columns {
		r[c.Name] = values[i]
	}
	for i, l := range s.bounding() {
		if values[len(columns)+i].Text != "1" {
			return nil, deny(l, "the record would be outside those that the row allows")
		}
	}
	for _, l := range s.limits {
		if l.Range == nil {
			continue
		}
		v, judged := r[l.Range.Field]
		switch n, b := v.Number(), l.Range; {
		case !judged:
		case n == nil:
			return nil, deny(l, "%s must be a number", b.Field)
		case b.Min != nil && n.Cmp(big.NewRat(*b.Min, 1)) < 0:
			return nil, deny(l, "%s is below %d", b.Field, *b.Min)
		case b.Max != nil && n.Cmp(big.NewRat(*b.Max, 1)) > 0:
			return nil, deny(l, "%s is above %d", b.Field, *b.Max)
		}
	}
	return r, nil
}
