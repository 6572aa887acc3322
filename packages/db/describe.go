package dbdoor

import (
	"context"
	"errors"
	"net/http"
	"slices"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

type description struct {
	Name    string            `json:"name"`
	Ops     []policy.Op       `json:"ops"`
	Columns []describedColumn `json:"columns"`
	// Rows are those that have conditions.
	Rows []string `json:"rows,omitzero"`
}

type describedColumn struct {
	Column
	Ops []policy.Op `json:"ops"`
}

// describe answers with the tables and columns that the caller may do something with.
func (s *service) describe(ctx context.Context, r *door.Request) (door.Reply, error) {
	tables := []description{}
	err := s.within(ctx, Reads, func(ctx context.Context, tx Tx) error {
		names, err := tx.Tables(ctx)
		if err != nil {
			return err
		}
		w := &work{ctx: ctx, tx: tx, tables: map[string]*Table{}}
		for _, name := range names {
			if d, err := w.describe(s.rows[r.Subject], name); err != nil {
				return err
			} else if d.Ops != nil {
				tables = append(tables, d)
			}
		}
		return nil
	})
	if err != nil {
		return door.Reply{}, err
	}
	return door.JSON(http.StatusOK, map[string][]description{"tables": tables})
}

func (w *work) describe(rows []policy.Row, table string) (description, error) {
	d, ops := description{Name: table}, map[string][]policy.Op{}
	for _, op := range []policy.Op{dbrules.OpSelect, dbrules.OpInsert, dbrules.OpUpdate, dbrules.OpDelete} {
		s, err := admit(rows, request{Op: op, Table: table})
		s.work = w
		if err == nil {
			err = s.findTable()
		}
		if _, refused := errors.AsType[wire.Verdict](err); refused {
			continue
		} else if err != nil {
			return d, err
		}
		d.Ops = append(d.Ops, op)
		for _, l := range s.limits {
			if name := l.Row.String(); l.Row.Where != nil && !slices.Contains(d.Rows, name) {
				d.Rows = append(d.Rows, name)
			}
		}
		lookUp := s.writable
		if op == dbrules.OpDelete {
			continue
		} else if op == dbrules.OpSelect {
			lookUp = s.readable
		}
		for _, c := range s.columnsThat(lookUp) {
			ops[c.Name] = append(ops[c.Name], op)
		}
	}
	if d.Ops == nil {
		return d, nil
	}
	for _, c := range w.tables[table].Columns {
		if ops[c.Name] != nil {
			d.Columns = append(d.Columns, describedColumn{c, ops[c.Name]})
		}
	}
	return d, nil
}
