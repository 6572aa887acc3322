package dbdoor

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// maxAnswer bounds the records of one answer.
const maxAnswer = 8 << 20

// work is one transaction.
type work struct {
	ctx     context.Context
	tx      Tx
	dialect Dialect
	tables  map[string]*Table
	// ledgers has the schemas whose ledger is known to exist.
	ledgers map[string]bool
	// answered counts the bytes of all the steps' records.
	answered int
}

func (w *work) begin(words ...string) *statement {
	return (&statement{Dialect: w.dialect}).add(words...)
}

func (w *work) query(s *statement, each func([]Value) error) error {
	return w.tx.Query(w.ctx, s.sql.String(), s.args, each)
}

// step is a request that a row grants.
type step struct {
	request
	// rows are all of the caller's, and limits what they ask of this request.
	rows   []policy.Row
	limits []dbrules.TableLimit
	// place is its number in a batch of several, from 1.
	place int
	// chargeOnly says that it only counts the request's reading: see [splitReadCharges].
	chargeOnly bool

	*work
	table *Table
	// records is the answer's list, without its brackets.
	records []byte
	changed int64
	more    bool
}

func admit(rows []policy.Row, q request) (step, error) {
	limits, granted := dbrules.TableLimits(rows, q.Table, q.Op)
	switch {
	case reserved(q.Table):
		return step{}, wire.Deny("built-in: own tables", "the door's and the engine's own tables are closed")
	case !granted && limits != nil:
		return step{}, deny(limits[0], "%s on %s is never allowed", q.Op, q.Table)
	case !granted:
		return step{}, wire.Deny("built-in: default deny", "no row grants %s on %s", q.Op, q.Table).
			WithHint(fmt.Sprintf("add {name: %s, allow: [%s]} to the policy's database.tables", q.Table, q.Op))
	}
	return step{request: q, rows: rows, limits: limits}, nil
}

func deny(l dbrules.TableLimit, format string, args ...any) wire.Verdict {
	return wire.Deny(l.Row.String(), format, args...)
}

func (s *step) access() Access {
	metered := func(l dbrules.TableLimit) bool { return l.Count != nil || l.Total != nil || l.Once != nil }
	switch {
	case slices.ContainsFunc(s.limits, metered), s.keysToKeep() != nil:
		return Meters
	case s.Op == dbrules.OpSelect, s.chargeOnly:
		return Reads
	}
	return Writes
}

func (s *step) run() error {
	if s.Op == dbrules.OpCreate {
		return s.create()
	}
	if err := s.findTable(); err != nil {
		return err
	}
	if s.chargeOnly {
		return s.chargeRead()
	} else if s.Op == dbrules.OpSelect {
		return s.selectRecords()
	}
	return s.change()
}

func (s *step) findTable() (err error) {
	s.table = s.tables[s.Table]
	if s.table == nil {
		if s.table, err = s.tx.Table(s.ctx, s.Table); err != nil {
			return err
		} else if s.table == nil {
			return wire.Verdict{Allowed: true, Status: http.StatusNotFound, Reason: "there is no table " + s.Table, Hint: "GET /v0/tables lists them"}
		}
		s.tables[s.Table] = s.table
	}
	for _, row := range s.rows { // the table may have changed since the door started
		if slices.Contains(s.table.Parts, row.Resource[1:]) && dbrules.WithholdsRecords([]policy.Row{row}) {
			return wire.Deny(row.String(), "%s has the records of that partition, and could show what the row withholds", s.Table).WithHint("put the rule on " + s.Table)
		} else if row.Resource != "/"+s.Table {
			continue
		} else if err := fits(row, s.table); err != nil {
			return wire.Deny(row.String(), "the row no longer fits the table, so the table is closed")
		}
	}
	if !s.table.View {
		return nil
	} else if s.Op != dbrules.OpSelect {
		return wire.Deny("built-in: views", "%s is a view or a partition, which can only be read", s.Table)
	}
	if i := slices.IndexFunc(s.limits, func(l dbrules.TableLimit) bool { return l.Row.Resource == "/" }); i >= 0 && dbrules.WithholdsRecords(s.rows) {
		return deny(s.limits[i], "%s is a view or a partition, and could show what another row withholds", s.Table).WithHint("list the tables and views by name")
	}
	return nil
}

// keep adds a record to the answer.
func (s *step) keep(columns []Column, values []Value) error {
	before := len(s.records)
	if before > 0 {
		s.records = append(s.records, ',')
	}
	for i, c := range columns {
		s.records = append(s.records, "{,"[min(i, 1)])
		s.records = values[i].as(&c).appendTo(append(Value{Text, c.Name}.appendTo(s.records), ':'))
	}
	s.records = append(s.records, '}')
	s.answered += len(s.records) - before
	if s.answered > maxAnswer {
		return wire.Reject(http.StatusRequestEntityTooLarge, "the records of %s make an answer of more than %d bytes", s.Table, maxAnswer).WithHint("ask for fewer columns, or set a lower limit")
	}
	return nil
}

func (s *step) answer() []byte {
	switch {
	case s.Op == dbrules.OpCreate:
		return []byte("{}")
	case s.Op == dbrules.OpSelect && s.more:
		return fmt.Appendf(nil, `{"records":[%s],"next_offset":%d}`, s.records, s.Offset+s.pageSize())
	case s.Op == dbrules.OpSelect:
		return fmt.Appendf(nil, `{"records":[%s]}`, s.records)
	case s.Columns != nil:
		return fmt.Appendf(nil, `{"changed":%d,"records":[%s]}`, s.changed, s.records)
	}
	return fmt.Appendf(nil, `{"changed":%d}`, s.changed)
}
