package l1

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/chain"
	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// postgresPrelude makes the role, takes back what an earlier script gave it, and
// defines the procedures that the rest calls.
//
//go:embed postgres.sql
var postgresPrelude string

// postgres writes the app's rows of the db door as a role's grants and row-level security.
func postgres(s *source) (draft, error) {
	var rows []policy.Row
	var tables []string
	for _, row := range s.rows {
		if isTableRow(row) {
			rows = append(rows, row.Row)
			tables = append(append(tables, row.Resource), whereOf(row).Within...)
		}
	}
	if rows == nil {
		return draft{}, errors.New("the policy has no tables, which are all that this form holds")
	}
	slices.Sort(tables)
	tables = slices.DeleteFunc(slices.Compact(tables), func(resource string) bool { return resource == "/" })
	for i := range tables {
		tables[i] = tables[i][1:]
	}
	role := roleFor(s.chain[0].ID())
	var text strings.Builder
	fmt.Fprintf(&text, "BEGIN;\nSET LOCAL standard_conforming_strings = on;\nSET LOCAL sharness.grantee = %s;\n%s\n", sqlText(role), postgresPrelude)
	for _, op := range []policy.Op{dbrules.OpSelect, dbrules.OpInsert, dbrules.OpUpdate, dbrules.OpDelete} {
		wide, everywhere := dbrules.TableLimits(rows, "/", op) // no table has that name
		views := op == dbrules.OpSelect && (!dbrules.WithholdsRecords(rows) || !slices.ContainsFunc(rows, isOfEveryTable))
		if everywhere && !needsDoor(wide) {
			fmt.Fprintf(&text, "CALL pg_temp.sharness_allow_rest(%s, views => %t, named => %s);\n", sqlText(string(op)), views, sqlArray(tables))
		}
		for _, table := range tables {
			if limits, granted := dbrules.TableLimits(rows, table, op); granted && !needsDoor(limits) {
				text.WriteString(allowCall(table, op, views, limits))
			}
		}
	}
	text.WriteString("COMMIT;\n")
	return draft{text: text.String(), judge: judgeInPostgres, notes: []string{
		"run this as the tables' owner, and then: GRANT " + role + " TO the app's own login, which must own no table and have no other grant",
		"the server's errors, and its order of records, can tell of a hidden column, which the door prevents",
	}}, nil
}

func isOfEveryTable(r policy.Row) bool {
	return r.Resource == "/" && (r.Op == dbrules.OpSelect || r.Op == policy.OpAny)
}

func isTableRow(row chain.Row) bool {
	return strings.HasPrefix(row.Door, "sharness.db.") && row.Op != dbrules.OpPostgres && (row.Subject == "" || row.Subject == policy.RoleApp)
}

func whereOf(row chain.Row) policy.Where {
	if row.Where == nil {
		return policy.Where{}
	}
	return *row.Where
}

func needsDoor(limits []dbrules.TableLimit) bool {
	return slices.ContainsFunc(limits, func(l dbrules.TableLimit) bool { return l.Approval })
}

func judgeInPostgres(row chain.Row) Verdict {
	switch w := whereOf(row); {
	case !isTableRow(row):
		return wider("this form holds tables alone, and does not confine the app")
	case w.Never:
		return held
	case row.Op == dbrules.OpCreate:
		return narrower("a role that makes a table owns it, so making tables is closed")
	case w.Approval:
		return narrower("the server cannot ask the person, so what needs approval is closed")
	case w.Count != nil || w.Total != nil || w.Once != nil:
		return wider("the server keeps no ledger, so counts, totals and once_per are not held; the row's other conditions are")
	}
	return held
}

// roleFor returns a name that needs no quotes, and that differs between ids.
func roleFor(id string) string {
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, id)
	if name != id || len(name) > 40 {
		name = fmt.Sprintf("%.40s_%.4x", name, sha256.Sum256([]byte(id)))
	}
	return "sharness_" + name
}

func allowCall(table string, op policy.Op, views bool, limits []dbrules.TableLimit) string {
	var only, except, records, stored []string
	computed := true
	for _, l := range limits {
		if l.Columns != nil && only == nil {
			only = slices.Clone(l.Columns)
		} else if l.Columns != nil {
			only = slices.DeleteFunc(only, func(c string) bool { return !slices.Contains(l.Columns, c) })
		}
		except, computed = slices.Concat(except, l.Hide, l.Frozen), computed && (len(l.Hide) == 0 || l.Columns != nil)
		tests, _ := dbrules.ParseFilter(l.Records) // none if there are no records; the document's check has seen to the rest
		for _, test := range tests {
			records = append(records, sqlTest(test))
		}
		if r := l.Range; r != nil && r.Min != nil {
			stored = append(stored, fmt.Sprintf("%s >= %d AND %[1]s::numeric < 'Infinity'::float8", sqlName(r.Field), *r.Min))
		}
		if r := l.Range; r != nil && r.Max != nil {
			stored = append(stored, fmt.Sprintf("%s <= %d", sqlName(r.Field), *r.Max))
		}
	}
	arguments := []string{sqlText(table), sqlText(string(op))}
	add := func(has bool, name, value string) {
		if has {
			arguments = append(arguments, "\n  "+name+" => "+value)
		}
	}
	add(views, "views", "true")
	add(only != nil, "listed", sqlArray(only))
	add(except != nil, "hidden", sqlArray(except))
	add(!computed, "computed", "false")
	add(records != nil && op != dbrules.OpInsert, "existing", sqlText(strings.Join(records, " AND ")))
	stored = append(records, stored...)
	add(stored != nil && (op == dbrules.OpInsert || op == dbrules.OpUpdate), "stored", sqlText(strings.Join(stored, " AND ")))
	return "CALL pg_temp.sharness_allow(" + strings.ReplaceAll(strings.Join(arguments, ", "), " \n  ", "\n  ") + ");\n"
}

func sqlTest(t dbrules.Test) string {
	var values []string
	for _, v := range t.Values {
		values = append(values, sqlValue(v))
	}
	switch list := strings.Join(values, ", "); {
	case t.Is == dbrules.Contains:
		return fmt.Sprintf("strpos(%s::text, %s) > 0", sqlName(t.Column), list)
	case list == "":
		return sqlName(t.Column) + " " + t.Is.Operator()
	default:
		return fmt.Sprintf("%s %s (%s)", sqlName(t.Column), t.Is.Operator(), list)
	}
}

func sqlValue(v jsontext.Value) string {
	var text string
	if data, ok := dbrules.BytesOf(v); ok {
		return fmt.Sprintf(`'\x%x'`, data)
	} else if json.Unmarshal(v, &text) == nil {
		return sqlText(text)
	}
	return string(v) // a whole number, true or false
}

func sqlName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// sqlText spells out what could steer a terminal, or end psql's line.
func sqlText(text string) string {
	text = strings.ReplaceAll(text, "'", "''")
	if !strings.ContainsFunc(text, unprintable) {
		return "'" + text + "'"
	}
	var escaped strings.Builder
	for _, r := range text {
		if unprintable(r) || r == '\\' {
			fmt.Fprintf(&escaped, `\+%06X`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return "U&'" + escaped.String() + "'"
}

func sqlArray(texts []string) string {
	items := make([]string, len(texts))
	for i, text := range texts {
		items[i] = sqlText(text)
	}
	return "ARRAY[" + strings.Join(items, ", ") + "]::text[]"
}
