package policy

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Operations of the db door's rows, whose resource is "/" and a table's name, or
// "/" alone for every table. [OpAny] stands for the first four.
const (
	OpSelect Op = "select"
	OpInsert Op = "insert"
	OpUpdate Op = "update"
	OpDelete Op = "delete"
	OpCreate Op = "create"
	// OpPostgres is a setting: its resource is the server's URL, and [Where.Secret] the password.
	OpPostgres Op = "postgres"
)

// TableOps returns the operations on a table.
func TableOps() []Op { return []Op{OpSelect, OpInsert, OpUpdate, OpDelete, OpCreate} }

// AboutTables reports whether there is a condition that only the db door holds.
func (w *Where) AboutTables() bool {
	return w != nil && (w.Columns != nil || w.Hide != nil || w.Records != nil || w.Once != nil)
}

func (w *Where) checkTables(c *checker, at string) {
	each(c, at+"/columns", w.Columns, checkSQLName)
	each(c, at+"/hide", w.Hide, checkSQLName)
	each(c, at+"/once_per", w.Once, checkSQLName)
	c.require(w.Columns == nil || len(w.Columns) > 0, at+"/columns", "must name a column")
	c.require(w.Once == nil || len(w.Once) > 0, at+"/once_per", "must name a column")
	if w.Records != nil {
		_, err := ParseFilter(w.Records)
		c.add(at+"/records", err)
	}
}

func checkSQLName(name string) error {
	if name == "" || len(name) > 128 || hasControl(name) {
		return errors.New("a name has 1 to 128 bytes, and no control character")
	}
	return nil
}

// on returns those of the conditions that bear on one op, when they are written for several.
func (w Where) on(op Op, among ...Op) Where {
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
func CheckTableRow(r Row) error {
	table, rooted := strings.CutPrefix(r.Resource, "/")
	switch {
	case r.Op != OpAny && !slices.Contains(TableOps(), r.Op):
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
	case r.Op != OpAny && !reflect.DeepEqual(w, w.on(r.Op)):
		return fmt.Errorf("one of its conditions has no meaning for %s", r.Op)
	}
	return nil
}

// TableLimit is what one row asks of one op on one table.
type TableLimit struct {
	Row Row
	Where
	// Frozen are the columns that an update may not set, since a total or a key was taken from them.
	Frozen []string
}

func (r Row) limitOn(table string, op Op) (TableLimit, bool) {
	l, among := TableLimit{Row: r}, []Op{r.Op}
	if r.Op == OpAny {
		among = []Op{OpSelect, OpInsert, OpUpdate, OpDelete}
	}
	if r.Where != nil {
		l.Where = r.Where.on(op, among...)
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
func TableLimits(rows []Row, table string, op Op) (limits []TableLimit, granted bool) {
	for _, row := range rows {
		l, covers := row.limitOn(table, op)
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
		if l, covers := row.limitOn(table, OpSelect); covers && l.Records != nil && (op == OpUpdate || op == OpDelete) {
			limits = append(limits, TableLimit{Row: row, Where: Where{Records: l.Records}})
		}
		if l, covers := row.limitOn(table, OpInsert); covers && op == OpUpdate {
			frozen := slices.Clone(l.Once)
			if l.Total != nil {
				frozen = append(frozen, l.Total.Field)
			}
			limits = append(limits, TableLimit{Row: row, Where: Where{Range: l.Range}, Frozen: frozen})
		}
	}
	return limits, true
}

// WithholdsRecords reports whether any row keeps something from being selected. A
// view could show that, so a row for every table then covers no view.
func WithholdsRecords(rows []Row) bool {
	return slices.ContainsFunc(rows, func(r Row) bool {
		l, covers := r.limitOn(strings.TrimPrefix(r.Resource, "/"), OpSelect)
		return covers && (l.Never || l.Columns != nil || l.Hide != nil || l.Records != nil || r.Resource != "/" && (l.Approval || l.Count != nil))
	})
}
