package postgres

import (
	"context"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"

	dbdoor "github.com/sharness-ai/sharness-go/packages/db"
)

// visible are the tables and views on the search path that the role may do something with.
const visible = `pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
	WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname NOT IN ('pg_catalog', 'information_schema') AND pg_table_is_visible(c.oid)
	AND (has_any_column_privilege(c.oid, 'SELECT, INSERT, UPDATE') OR has_table_privilege(c.oid, 'DELETE'))`

// columnsOf gives a domain's column the type that the domain is over, through any other domains. A
// type is ordered if it has an operator class of its own, or is an enum or a range.
const columnsOf = `WITH RECURSIVE types (attnum, base, modifier) AS (
		SELECT attnum, atttypid, atttypmod FROM pg_catalog.pg_attribute WHERE attrelid = $1
		UNION ALL SELECT attnum, typbasetype, typtypmod FROM types JOIN pg_catalog.pg_type ON oid = base AND typtype = 'd')
	SELECT a.attname, b.oid, types.modifier, a.attnotnull,
		a.attgenerated <> '' OR a.attidentity = 'a',
		EXISTS (SELECT FROM pg_catalog.pg_index WHERE indrelid = a.attrelid AND indisprimary AND a.attnum = ANY (indkey)),
		b.typcategory IN ('E', 'R', 'S') OR EXISTS (SELECT FROM pg_catalog.pg_opclass o JOIN pg_catalog.pg_am m ON m.oid = o.opcmethod
			WHERE m.amname = 'btree' AND o.opcdefault AND o.opcintype = b.oid)
	FROM pg_catalog.pg_attribute a JOIN types USING (attnum) JOIN pg_catalog.pg_type b ON b.oid = types.base AND b.typtype <> 'd'
	WHERE a.attrelid = $1 AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum`

// constraintGroupsOf lists the columns of each constraint on several or on a computed one, and of each
// unique or exclusive index, with those of its expressions and filter.
const constraintGroupsOf = `SELECT tie, attname FROM (
		SELECT oid AS tie, unnest(conkey) AS number FROM pg_catalog.pg_constraint WHERE conrelid = $1 AND (cardinality(conkey) > 1
			OR EXISTS (SELECT FROM pg_catalog.pg_attribute WHERE attrelid = $1 AND attnum = ANY (conkey) AND attgenerated <> ''))
		UNION SELECT indexrelid, unnest(indkey::int2[]) FROM pg_catalog.pg_index WHERE indrelid = $1 AND (indisunique OR indisexclusion)
		UNION SELECT indexrelid, refobjsubid FROM pg_catalog.pg_index JOIN pg_catalog.pg_depend ON classid = 'pg_catalog.pg_class'::regclass AND objid = indexrelid AND refobjid = indrelid
			WHERE indrelid = $1 AND (indisunique OR indisexclusion)
	) ties JOIN pg_catalog.pg_attribute ON attrelid = $1 AND attnum = number ORDER BY tie`

// sourcesOf pairs each computed column with those that it depends on. Up to version 14
// the column has the dependency, and from 15 its expression.
const sourcesOf = `SELECT computed.attname, source.attname FROM pg_catalog.pg_attrdef e
		JOIN pg_catalog.pg_attribute computed ON computed.attrelid = e.adrelid AND computed.attnum = e.adnum AND computed.attgenerated <> ''
		JOIN pg_catalog.pg_depend d ON d.refclassid = 'pg_catalog.pg_class'::regclass AND d.refobjid = e.adrelid AND (
			d.classid = 'pg_catalog.pg_attrdef'::regclass AND d.objid = e.oid OR d.classid = d.refclassid AND d.objid = e.adrelid AND d.objsubid = e.adnum)
		JOIN pg_catalog.pg_attribute source ON source.attrelid = e.adrelid AND source.attnum = d.refobjsubid AND source.attnum <> e.adnum
	WHERE e.adrelid = $1`

func (t tx) Tables(ctx context.Context) (names []string, err error) {
	err = t.Query(ctx, "SELECT c.relname FROM "+visible+" ORDER BY 1", nil, func(v []dbdoor.Value) error {
		names = append(names, v[0].Text)
		return nil
	})
	return names, err
}

func (t tx) Table(ctx context.Context, name string) (table *dbdoor.Table, err error) {
	var oid []dbdoor.Value
	var hasParts bool
	const find = `SELECT c.oid, n.nspname, c.relkind IN ('v', 'm') OR EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhrelid = c.oid), c.relname, c.relhassubclass
		FROM ` + visible + ` AND c.relname = $1`
	err = t.Query(ctx, find, []dbdoor.Value{{Kind: dbdoor.Text, Text: name}}, func(v []dbdoor.Value) error {
		if v[3].Text == name { // the server cuts a long name short
			table, oid = &dbdoor.Table{Name: name, Schema: dbdoor.Quote(v[1].Text) + ".", View: v[2].Text == "true"}, v[:1]
			hasParts = v[4].Text == "true"
		}
		return nil
	})
	if table == nil || err != nil {
		return nil, err
	}
	err = t.Query(ctx, columnsOf, oid, func(v []dbdoor.Value) error {
		table.Columns = append(table.Columns, columnOf(v))
		return nil
	})
	if err == nil && slices.ContainsFunc(table.Columns, func(c dbdoor.Column) bool { return c.Generated }) {
		err = t.Query(ctx, sourcesOf, oid, func(v []dbdoor.Value) error {
			for i, c := range table.Columns {
				if c.Name == v[0].Text {
					table.Columns[i].From = append(c.From, v[1].Text)
				}
			}
			return nil
		})
	}
	if err == nil && hasParts {
		const partsOf = `WITH RECURSIVE parts AS (SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = $1
				UNION SELECT i.inhrelid FROM pg_catalog.pg_inherits i JOIN parts ON i.inhparent = parts.inhrelid)
			SELECT relname FROM pg_catalog.pg_class JOIN parts ON oid = inhrelid`
		err = t.Query(ctx, partsOf, oid, func(v []dbdoor.Value) error {
			table.Parts = append(table.Parts, v[0].Text)
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	last := ""
	return table, t.Query(ctx, constraintGroupsOf, oid, func(v []dbdoor.Value) error {
		if v[0].Text != last {
			last, table.ConstraintGroups = v[0].Text, append(table.ConstraintGroups, nil)
		}
		table.ConstraintGroups[len(table.ConstraintGroups)-1] = append(table.ConstraintGroups[len(table.ConstraintGroups)-1], v[1].Text)
		return nil
	})
}

func columnOf(v []dbdoor.Value) dbdoor.Column {
	oid, _ := strconv.ParseUint(v[1].Text, 10, 32) // both are the catalogue's own numbers
	modifier, _ := strconv.Atoi(v[2].Text)
	c := dbdoor.Column{Name: v[0].Text, Kind: kindOf(uint32(oid)), Required: v[3].Text == "true", Generated: v[4].Text == "true", Key: v[5].Text == "true"}
	if c.Kind == dbdoor.Formatted && v[6].Text != "true" {
		c.Kind = dbdoor.Document
	}
	// A numeric's modifier is 4 more than its precision and, in the low 11 bits, its signed scale.
	if oid == pgtype.NumericOID && modifier >= 4 {
		c.Scale = new((modifier-4)&0x7ff ^ 0x400 - 0x400)
	}
	return c
}
