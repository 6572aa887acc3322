package dbrules

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Operations of the db door's rows, whose resource is "/" and a table's name, or
// "/" alone for every table. [OpAny] stands for the first four.
const (
	OpSelect policy.Op = "select"
	OpInsert policy.Op = "insert"
	OpUpdate policy.Op = "update"
	OpDelete policy.Op = "delete"
	OpCreate policy.Op = "create"
	// OpPostgres is a setting: its resource is the server's URL, and [Where.Secret] the password.
	OpPostgres policy.Op = "postgres"
)

// TableOps returns the operations on a table.
func TableOps() []policy.Op { return []policy.Op{OpSelect, OpInsert, OpUpdate, OpDelete, OpCreate} }

func checkConditions(c *policy.Checker, at string, w *policy.Where) {
	policy.Each(c, at+"/columns", w.Columns, checkSQLName)
	policy.Each(c, at+"/hide", w.Hide, checkSQLName)
	policy.Each(c, at+"/once_per", w.Once, checkSQLName)
	c.Require(w.Columns == nil || len(w.Columns) > 0, at+"/columns", "must name a column")
	c.Require(w.Once == nil || len(w.Once) > 0, at+"/once_per", "must name a column")
	if w.Records != nil {
		_, err := ParseFilter(w.Records)
		c.Add(at+"/records", err)
	}
}

func checkSQLName(name string) error {
	if name == "" || len(name) > 128 || policy.HasControl(name) {
		return errors.New("a name has 1 to 128 bytes, and no control character")
	}
	return nil
}

// bearingOn returns those of the conditions that bear on one op, when they are written for several.
func bearingOn(w policy.Where, op policy.Op, among ...policy.Op) policy.Where {
	if op == OpSelect && len(among) > 1 { // reading is rationed only by a row of its own
		w.Count, w.Approval, w.ApprovalSeconds = nil, false, 0
	}
	if op == OpUpdate && slices.Contains(among, OpInsert) { // see [TableLimit.Frozen]
		w.Total, w.Once = nil, nil
	}
	if op != OpInsert && op != OpUpdate {
		w.Range, w.Total, w.Once = nil, nil, nil
	}
	if op == OpDelete || op == OpCreate {
		w.Columns, w.Hide = nil, nil
	}
	if op == OpCreate {
		w.Records = nil
	}
	return w
}

// CheckTableRow refuses a row that the db door could not hold.
func CheckTableRow(r policy.Row) error {
	table, rooted := strings.CutPrefix(r.Resource, "/")
	switch {
	case r.Op != policy.OpAny && !slices.Contains(TableOps(), r.Op):
		return fmt.Errorf("the ops are * and %v", TableOps())
	case !rooted || strings.Contains(table, "/"):
		return errors.New(`the resource is "/" and a table's name`)
	case r.Where == nil:
		return nil
	}
	w, other := *r.Where, *r.Where
	other.Columns, other.Hide, other.Records, other.Once, other.Range, other.Total = nil, nil, nil, nil, nil, nil
	if table == "" && !reflect.DeepEqual(w, other) {
		return errors.New("a condition on columns needs the name of a table")
	}
	other.Never, other.Within, other.Count, other.Approval, other.ApprovalSeconds = false, nil, nil, false, 0
	switch {
	case !reflect.ValueOf(other).IsZero():
		return errors.New("a table's conditions are never, within, columns, hide, records, range, once_per, count, total and approval")
	case w.Total != nil && w.Total.Field == "":
		return errors.New("a total needs the column that it adds up")
	case r.Op != policy.OpAny && !reflect.DeepEqual(w, bearingOn(w, r.Op)):
		return fmt.Errorf("one of its conditions has no meaning for %s", r.Op)
	}
	var c policy.Checker
	checkConditions(&c, "/where", r.Where)
	return c.Err()
}

// TableLimit is what one row asks of one op on one table.
type TableLimit struct {
	Row policy.Row
	policy.Where
	// Frozen are the columns that an update may not set, since a total or a key was taken from them.
	Frozen []string
}

func limitOn(r policy.Row, table string, op policy.Op) (TableLimit, bool) {
	l, among := TableLimit{Row: r}, []policy.Op{r.Op}
	if r.Op == policy.OpAny {
		among = []policy.Op{OpSelect, OpInsert, OpUpdate, OpDelete}
	}
	if r.Where != nil {
		l.Where = bearingOn(*r.Where, op, among...)
		l.Approval, l.ApprovalSeconds = r.Where.Approval, r.Where.ApprovalSeconds // a row for every op asks about reading too
	}
	return l, (r.Resource == "/" || r.Resource == "/"+table) && slices.Contains(among, op)
}

// TableLimits returns what one subject's rows ask of an op on a table. A row grants
// as it restricts, and all must hold. If the op is not granted, limits has the row
// that forbids it, if one does.
//
// An update or a delete touches only records that may be selected, and an update
// is held to what an insert is, so that neither undoes those rows.
func TableLimits(rows []policy.Row, table string, op policy.Op) (limits []TableLimit, granted bool) {
	for _, row := range rows {
		l, covers := limitOn(row, table, op)
		if !covers {
			continue
		} else if l.Never || l.Within != nil && !slices.Contains(l.Within, "/"+table) && !slices.Contains(l.Within, "/") {
			return []TableLimit{l}, false
		} else if op == OpUpdate {
			l.Frozen = l.Once
		}
		limits = append(limits, l)
	}
	if limits == nil {
		return nil, false
	}
	for _, row := range rows {
		if l, covers := limitOn(row, table, OpSelect); covers && l.Records != nil && (op == OpUpdate || op == OpDelete) {
			limits = append(limits, TableLimit{Row: row, Where: policy.Where{Records: l.Records}})
		}
		if l, covers := limitOn(row, table, OpInsert); covers && op == OpUpdate {
			frozen := slices.Clone(l.Once)
			if l.Total != nil {
				frozen = append(frozen, l.Total.Field)
			}
			limits = append(limits, TableLimit{Row: row, Where: policy.Where{Range: l.Range}, Frozen: frozen})
		}
	}
	return limits, true
}

// WithholdsRecords reports whether any row keeps something from being selected. A
// view could show that, so a row for every table then covers no view.
func WithholdsRecords(rows []policy.Row) bool {
	return slices.ContainsFunc(rows, func(r policy.Row) bool {
		l, covers := limitOn(r, strings.TrimPrefix(r.Resource, "/"), OpSelect)
		return covers && (l.Never || l.Columns != nil || l.Hide != nil || l.Records != nil || r.Resource != "/" && (l.Approval || l.Count != nil))
	})
}
