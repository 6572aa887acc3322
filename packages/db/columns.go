package dbdoor

import (
	"slices"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
)

// lookUp returns a column that the limits allow. What they refuse, they refuse
// whether or not it exists.
func (s *step) lookUp(limits []dbrules.TableLimit, name string) (*Column, error) {
	c := s.table.column(name)
	for _, l := range limits {
		switch {
		case l.Columns != nil && !slices.Contains(l.Columns, name), slices.Contains(l.Hide, name):
			return nil, deny(l, "the row does not allow the column %s", name)
		case l.Columns == nil && s.table.shows(name, l.Hide):
			return nil, deny(l, "%s is computed from a hidden column", name).WithHint(`list the columns to show under "columns"`)
		}
	}
	if c == nil {
		return nil, badRequest("%s has no column %s", s.Table, name).WithHint("GET /v0/tables lists the columns")
	}
	return c, nil
}

// readable returns a column that may be selected. No other may be filtered by,
// ordered by or returned, whatever the request's own op is.
func (s *step) readable(name string) (*Column, error) {
	if s.Op == dbrules.OpSelect {
		return s.lookUp(s.limits, name)
	}
	reading, err := admit(s.rows, request{Op: dbrules.OpSelect, Table: s.Table})
	if err != nil {
		return nil, err
	}
	return s.lookUp(reading.limits, name)
}

// returned returns the columns that the request asks for.
func (s *step) returned() (columns []Column, _ error) {
	for i, name := range s.Columns {
		c, err := s.readable(name)
		if err != nil {
			return nil, err
		} else if slices.Contains(s.Columns[:i], name) {
			return nil, badRequest("the column %s is named twice", name)
		}
		columns = append(columns, *c)
	}
	return columns, nil
}

// columnsThat returns those that a lookup allows.
func (s *step) columnsThat(lookUp func(name string) (*Column, error)) []Column {
	return slices.DeleteFunc(slices.Clone(s.table.Columns), func(c Column) bool {
		_, err := lookUp(c.Name)
		return err != nil
	})
}

// writable returns a column that the request may set.
func (s *step) writable(name string) (*Column, error) {
	c, err := s.lookUp(s.limits, name)
	if err != nil {
		return nil, err
	} else if c.Generated {
		return nil, badRequest("the database computes the column %s", name)
	}
	for _, l := range s.limits {
		if slices.Contains(s.table.withSources(l.Frozen...), name) {
			return nil, deny(l, "%s cannot be updated, since the row takes a total or a key from it", name)
		}
	}
	// Whether a constraint refuses a value would tell of the hidden columns that it compares it with.
	reading, granted := dbrules.TableLimits(s.rows, s.Table, dbrules.OpSelect)
	for _, tie := range s.table.ConstraintGroups {
		tie = s.table.withSources(tie...)
		if !granted || !slices.Contains(tie, name) {
			continue
		}
		for _, other := range tie {
			for _, l := range reading {
				if _, err := s.lookUp([]dbrules.TableLimit{l}, other); err != nil && (s.Op == dbrules.OpUpdate || other == name) {
					return nil, deny(l, "a constraint on %s would tell of a hidden column", name)
				}
			}
		}
	}
	return c, nil
}

// where adds the request's filter, and those of the rows.
func (s *step) where(to *statement) error {
	to.add(" WHERE ")
	var tests []dbrules.Test
	if s.Where != nil {
		var err error
		if tests, err = dbrules.ParseFilter(s.Where); err != nil {
			return badRequest("where %v", err)
		}
	} else if s.Op != dbrules.OpSelect {
		return badRequest(`%s on %s needs a "where"`, s.Op, s.Table).WithHint(`to mean every record, test a required column: {"id": {"null": false}}`)
	}
	for _, test := range tests {
		if _, err := s.readable(test.Column); err != nil {
			return err
		}
	}
	err := to.filter(s.table, tests)
	for _, l := range s.limits {
		if l.Records != nil && err == nil {
			err = to.add(" AND ").records(s.table, l)
		}
	}
	return err
}
