package dbdoor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// verify refuses a row that names what the database lacks. A misspelt "hide" would
// otherwise hide nothing. A layer's row may name a missing table, and holds if that appears.
func (s *service) verify(ctx context.Context, tx Tx) error {
	names, err := tx.Tables(ctx)
	if err != nil {
		return err
	}
	for _, rows := range s.rows {
		for _, row := range rows {
			name := row.Resource[1:]
			if name == "" {
				continue
			} else if reserved(name) {
				return fmt.Errorf("cannot hold the row %s: that name is the door's or the engine's own", row)
			}
			table, err := tx.Table(ctx, name)
			if err != nil {
				return err
			}
			_, mayCome := dbrules.TableLimits(rows, name, dbrules.OpCreate)
			mayCome = mayCome || slices.Contains(s.imposed, row.String())
			if table != nil {
				err = fits(row, table)
			} else if !mayCome || slices.ContainsFunc(names, func(have string) bool { return strings.EqualFold(have, name) }) {
				err = fmt.Errorf("there is no table %s%s", name, nearest(name, slices.DeleteFunc(names, reserved)))
			}
			if err != nil {
				return fmt.Errorf("cannot hold the row %s: %w", row, err)
			}
		}
	}
	return nil
}

// fits refuses a row that names a column which the table lacks, or compares it with another type.
func fits(row policy.Row, t *Table) error {
	w := row.Conditions()
	var tests []dbrules.Test
	if w.Records != nil {
		var err error
		if tests, err = dbrules.ParseFilter(w.Records); err != nil {
			return err
		}
	}
	named := slices.Concat(w.Columns, w.Hide, w.Once)
	for _, test := range tests {
		named = append(named, test.Column)
	}
	if w.Range != nil {
		named = append(named, w.Range.Field)
	}
	if w.Total != nil {
		named = append(named, w.Total.Field)
	}
	for _, name := range named {
		if t.column(name) == nil {
			return fmt.Errorf("%s has no column %s%s", t.Name, name, nearest(name, namesOf(t.Columns)))
		}
	}
	if err := new(statement).filter(t, tests); err != nil {
		return fmt.Errorf("its records: %s", err.Error()) // not wrapped: it is no fault of a request
	}
	return nil
}

// reserved reports whether a table is the engine's or the door's own, which no row reaches.
func reserved(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "sharness_") || strings.HasPrefix(name, "sqlite_") || strings.HasPrefix(name, "pg_")
}

func nearest(name string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; the nearest is " + policy.Nearest(name, names)
}

func namesOf(columns []Column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}
