package dbrules

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/text"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// postgresPrelude makes the role, takes back what an earlier script gave it, and
// defines the procedures that the rest calls.
//
//go:embed postgres.sql
var postgresPrelude string

// Form implements [vocabulary.Translator].
func (Vocabulary) Form() string { return "postgres" }

// Translate writes the app's rows as a role's grants and row-level security.
func (Vocabulary) Translate(id string, d policy.Door, _ string) (vocabulary.Translation, error) {
	var rows []policy.Row
	var tables []string
	for _, row := range d.Rows {
		if isTableRow(row, d.Name) {
			rows = append(rows, row)
			tables = append(append(tables, row.Resource), row.Conditions().Within...)
		}
	}
	if rows == nil {
		return vocabulary.Translation{}, errors.New("the policy has no tables, which are all that this form holds")
	}
	slices.Sort(tables)
	tables = slices.DeleteFunc(slices.Compact(tables), func(resource string) bool { return resource == "/" })
	for i := range tables {
		tables[i] = tables[i][1:]
	}
	role := roleFor(id)
	var script strings.Builder
	fmt.Fprintf(&script, "BEGIN;\nSET LOCAL standard_conforming_strings = on;\nSET LOCAL sharness.grantee = %s;\n%s\n", sqlText(role), postgresPrelude)
	for _, op := range []policy.Op{OpSelect, OpInsert, OpUpdate, OpDelete} {
		wide, everywhere := TableLimits(rows, "/", op) // no table has that name
		views := op == OpSelect && (!WithholdsRecords(rows) || !slices.ContainsFunc(rows, isOfEveryTable))
		if everywhere && !needsDoor(wide) {
			fmt.Fprintf(&script, "CALL pg_temp.sharness_allow_rest(%s, views => %t, named => %s);\n", sqlText(string(op)), views, sqlArray(tables))
		}
		for _, table := range tables {
			if limits, granted := TableLimits(rows, table, op); granted && !needsDoor(limits) {
				script.WriteString(allowCall(table, op, views, limits))
			}
		}
	}
	script.WriteString("COMMIT;\n")
	return vocabulary.Translation{Text: script.String(), Judge: judgeInPostgres, Notes: []string{
		"run this as the tables' owner, and then: GRANT " + role + " TO the app's own login, which must own no table and have no other grant",
		"the server's errors, and its order of records, can tell of a hidden column, which the door prevents",
	}}, nil
}

func isOfEveryTable(r policy.Row) bool {
	return r.Resource == "/" && (r.Op == OpSelect || r.Op == policy.OpAny)
}

func isTableRow(row policy.Row, door string) bool {
	return strings.HasPrefix(door, "sharness.db.") && row.Op != OpPostgres && row.For() == policy.RoleApp
}

func needsDoor(limits []TableLimit) bool {
	return slices.ContainsFunc(limits, func(l TableLimit) bool { return l.Approval })
}

func judgeInPostgres(row policy.Row, door string) vocabulary.Verdict {
	switch w := row.Conditions(); {
	case !isTableRow(row, door):
		return vocabulary.More("this form holds tables alone, and does not confine the app")
	case w.Never:
		return vocabulary.AsWritten
	case row.Op == OpCreate:
		return vocabulary.Less("a role that makes a table owns it, so making tables is closed")
	case w.Approval:
		return vocabulary.Less("the server cannot ask the person, so what needs approval is closed")
	case w.Count != nil || w.Total != nil || w.Once != nil:
		return vocabulary.More("the server keeps no ledger, so counts, totals and once_per are not held; the row's other conditions are")
	}
	return vocabulary.AsWritten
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

func allowCall(table string, op policy.Op, views bool, limits []TableLimit) string {
	var only, except, records, stored []string
	computed := true
	for _, l := range limits {
		if l.Columns != nil && only == nil {
			only = slices.Clone(l.Columns)
		} else if l.Columns != nil {
			only = slices.DeleteFunc(only, func(c string) bool { return !slices.Contains(l.Columns, c) })
		}
		except, computed = slices.Concat(except, l.Hide, l.Frozen), computed && (len(l.Hide) == 0 || l.Columns != nil)
		tests, _ := ParseFilter(l.Records) // none if there are no records; the document's check has seen to the rest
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
	add(records != nil && op != OpInsert, "existing", sqlText(strings.Join(records, " AND ")))
	stored = append(records, stored...)
	add(stored != nil && (op == OpInsert || op == OpUpdate), "stored", sqlText(strings.Join(stored, " AND ")))
	return "CALL pg_temp.sharness_allow(" + strings.ReplaceAll(strings.Join(arguments, ", "), " \n  ", "\n  ") + ");\n"
}

func sqlTest(t Test) string {
	var values []string
	for _, v := range t.Values {
		values = append(values, sqlValue(v))
	}
	switch list := strings.Join(values, ", "); {
	case t.Is == Contains:
		return fmt.Sprintf("strpos(%s::text, %s) > 0", sqlName(t.Column), list)
	case list == "":
		return sqlName(t.Column) + " " + t.Is.Operator()
	default:
		return fmt.Sprintf("%s %s (%s)", sqlName(t.Column), t.Is.Operator(), list)
	}
}

func sqlValue(v jsontext.Value) string {
	var text string
	if data, ok := BytesOf(v); ok {
		return fmt.Sprintf(`'\x%x'`, data)
	} else if json.Unmarshal(v, &text) == nil {
		return sqlText(text)
	}
	return string(v) // a whole number, true or false
}

func sqlName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// sqlText spells out what could steer a terminal, or end psql's line.
func sqlText(s string) string {
	s = strings.ReplaceAll(s, "'", "''")
	if !strings.ContainsFunc(s, text.Unprintable) {
		return "'" + s + "'"
	}
	var escaped strings.Builder
	for _, r := range s {
		if text.Unprintable(r) || r == '\\' {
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
