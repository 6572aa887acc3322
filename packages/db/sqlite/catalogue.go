package sqlite

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	dbdoor "github.com/sharness-ai/sharness-go/packages/db"
)

// plain leaves out virtual tables, and the tables named after one, which hold its data.
const plain = `type IN ('table', 'view') AND sql NOT LIKE 'CREATE VIRTUAL %' AND NOT EXISTS (SELECT 1 FROM sqlite_schema v
	WHERE v.sql LIKE 'CREATE VIRTUAL %' AND s.name IN (v.name || '_content', v.name || '_data', v.name || '_idx', v.name || '_docsize', v.name || '_config',
		v.name || '_segments', v.name || '_segdir', v.name || '_stat', v.name || '_node', v.name || '_parent', v.name || '_rowid'))`

func (t tx) Tables(ctx context.Context) (names []string, err error) {
	err = t.Query(ctx, "SELECT name FROM sqlite_schema s WHERE "+plain+" ORDER BY name", nil, func(v []dbdoor.Value) error {
		names = append(names, v[0].Text)
		return nil
	})
	return names, err
}

func (t tx) Table(ctx context.Context, name string) (table *dbdoor.Table, err error) {
	var definition string
	args := []dbdoor.Value{{Kind: dbdoor.Text, Text: name}}
	err = t.Query(ctx, "SELECT type, sql FROM sqlite_schema s WHERE name = ?1 AND "+plain, args, func(v []dbdoor.Value) error {
		table, definition = &dbdoor.Table{Name: name, View: v[0].Text == "view"}, v[1].Text
		return nil
	})
	if table == nil || err != nil {
		return nil, err
	}
	var key []string
	err = t.Query(ctx, `SELECT name, type, "notnull", pk, hidden FROM pragma_table_xinfo(?1)`, args, func(v []dbdoor.Value) error {
		c := dbdoor.Column{Name: v[0].Text, Kind: kindOf(v[1].Text), Required: v[2].Text == "1", Key: v[3].Text != "0", Generated: v[4].Text != "0"}
		if _, collation, _, _, _, err := t.conn.TableColumnMetadata("main", name, c.Name); err == nil && collation != "" && collation != "BINARY" {
			c.Collate = " COLLATE " + dbdoor.Quote(collation)
		}
		table.Columns = append(table.Columns, c)
		if c.Key {
			key = append(key, c.Name)
		}
		return nil
	})
	if table.View || err != nil {
		return table, err
	}
	table.ConstraintGroups = append(table.ConstraintGroups, key)
	parts, checks := outline(definition)
	for i, c := range table.Columns {
		if c.Generated {
			from := definition // if a column's own part cannot be found
			if i < len(parts) {
				from = parts[i]
			}
			table.Columns[i].From = slices.DeleteFunc(mentioned(table, from), func(name string) bool { return name == c.Name })
			if c.Required {
				table.ConstraintGroups = append(table.ConstraintGroups, []string{c.Name})
			}
		}
	}
	for _, check := range checks {
		tie := mentioned(table, check)
		if len(tie) > 1 || slices.ContainsFunc(table.Columns, func(c dbdoor.Column) bool { return c.Generated && slices.Contains(tie, c.Name) }) {
			table.ConstraintGroups = append(table.ConstraintGroups, tie)
		}
	}
	return table, errors.Join(t.addConstraintGroups(ctx, table, args), err)
}

// addConstraintGroups adds the unique indexes, with the columns of their expressions and filters,
// and the foreign keys of several columns.
func (t tx) addConstraintGroups(ctx context.Context, table *dbdoor.Table, args []dbdoor.Value) error {
	const sql = `SELECT (SELECT group_concat(name, ' ') FROM pragma_index_info(l.name)), (SELECT substr(sql, instr(sql, '(')) FROM sqlite_schema WHERE name = l.name)
		FROM pragma_index_list(?1) l WHERE l."unique"
		UNION ALL SELECT group_concat("from", ' '), '' FROM pragma_foreign_key_list(?1) GROUP BY id HAVING count(*) > 1`
	return t.Query(ctx, sql, args, func(v []dbdoor.Value) error {
		table.ConstraintGroups = append(table.ConstraintGroups, mentioned(table, v[0].Text+" "+v[1].Text))
		return nil
	})
}

func words(sql string) []string {
	return strings.FieldsFunc(strings.ToLower(sql), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
}

// mentioned returns the columns whose names are in a piece of SQL. It errs towards more.
func mentioned(table *dbdoor.Table, sql string) (names []string) {
	text := " " + strings.Join(words(sql), " ") + " "
	for _, c := range table.Columns {
		if name := strings.Join(words(c.Name), " "); name == "" || strings.Contains(text, " "+name+" ") {
			names = append(names, c.Name)
		}
	}
	return names
}

// outline returns what no pragma lists: the parts of a table's definition, of which
// the first are its columns in order, and the expressions of its CHECK constraints.
func outline(definition string) (parts, checks []string) {
	var code []byte // the text so far, without its comments and strings
	var opened []int
	part := 0
	for rest := definition; rest != ""; {
		size := 1
		for _, pair := range [][2]string{{"'", "'"}, {"--", "\n"}, {"/*", "*/"}, {`"`, `"`}, {"`", "`"}, {"[", "]"}} {
			if inner, ok := strings.CutPrefix(rest, pair[0]); ok {
				inner, after, _ := strings.Cut(inner, pair[1])
				size, code = len(rest)-len(after), append(code, ' ')
				if strings.ContainsAny(pair[0], "\"`[") {
					code = append(append(code, inner...), ' ')
				}
			}
		}
		if size == 1 && len(opened) == 1 && (rest[0] == ',' || rest[0] == ')') {
			parts, part = append(parts, string(code[max(part, opened[0]):])), len(code)
		}
		switch {
		case size > 1:
		case rest[0] == '(':
			opened, code = append(opened, len(code)), append(code, ' ')
		case rest[0] == ')' && len(opened) > 0:
			start := opened[len(opened)-1]
			opened = opened[:len(opened)-1]
			if strings.HasSuffix(strings.ToLower(strings.TrimSpace(string(code[:start]))), "check") {
				checks = append(checks, string(code[start:]))
			}
			code = append(code, ' ')
		default:
			code = append(code, rest[0])
		}
		rest = rest[size:]
	}
	return parts, checks
}

// kindOf follows SQLite's rules for a declared type's affinity, in their order.
func kindOf(declared string) dbdoor.Kind {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(strings.ToUpper(declared), part) })
	}
	switch {
	case has("INT"):
		return dbdoor.Integer
	case has("CHAR", "CLOB", "TEXT"):
		return dbdoor.Text
	case has("BLOB"):
		return dbdoor.Bytes
	case has("REAL", "FLOA", "DOUB"):
		return dbdoor.Float
	case has("BOOL"):
		return dbdoor.Boolean
	case has("DEC", "NUM", "MONEY"):
		return dbdoor.Decimal
	}
	return dbdoor.Any
}
