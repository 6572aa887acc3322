package policy

import (
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// DatabaseScratch, as a sentence's database, is an empty one in memory.
const DatabaseScratch = "scratch"

// PostgresVariable names the server of a db.postgres that runs alone and has no row for one.
const PostgresVariable = "SHARNESS_AI_POSTGRES"

// Database gives the app the db door.
type Database struct {
	// SQLite is the path of a file, and Postgres the URL of a server.
	SQLite   string `json:"sqlite,omitzero"`
	Postgres string `json:"postgres,omitzero"`
	// Secret names the server's password.
	Secret string `json:"secret,omitzero"`
	// Twin serves a copy of the file from memory or, without a file, an empty database.
	Twin   bool    `json:"twin,omitzero"`
	Tables []Table `json:"tables,omitzero"`
}

// Table grants operations on a table, under conditions.
type Table struct {
	// Name is "*" for every table.
	Name string `json:"name"`
	// Allow is select alone, unless it is set.
	Allow    []Op           `json:"allow,omitzero"`
	Columns  []string       `json:"columns,omitzero"`
	Hide     []string       `json:"hide,omitzero"`
	Records  jsontext.Value `json:"records,omitzero"`
	Range    *Range         `json:"range,omitzero"`
	OncePer  []string       `json:"once_per,omitzero"`
	AtMost   *TableQuota    `json:"at_most,omitzero"`
	Approval bool           `json:"approval,omitzero"`
}

// TableQuota limits the records that are changed, and the total of the column Of,
// in each Per or without it for ever.
type TableQuota struct {
	Count *int64 `json:"count,omitzero"`
	Total *int64 `json:"total,omitzero"`
	Of    string `json:"of,omitzero"`
	Per   string `json:"per,omitzero"`
}

func (t Table) where() Where {
	w := Where{Columns: t.Columns, Hide: t.Hide, Records: t.Records, Range: t.Range, Once: t.OncePer, Approval: t.Approval}
	if most := t.AtMost; most != nil {
		if most.Count != nil {
			w.Count = &Count{Max: *most.Count, Seconds: secondsPer[most.Per]}
		}
		if most.Total != nil {
			w.Total = &Total{Field: most.Of, Max: *most.Total, Seconds: secondsPer[most.Per]}
		}
	}
	return w
}

// Rows returns one row of the db door for each op.
func (t Table) Rows() (rows []Row) {
	ops, resource := t.Allow, "/"+t.Name
	if ops == nil {
		ops = []Op{OpSelect}
	}
	if t.Name == "*" {
		resource = "/"
	}
	for _, op := range ops {
		row := Row{Resource: resource, Op: op}
		if w := t.where().on(op, ops...); !reflect.ValueOf(w).IsZero() {
			row.Where = &w
		}
		rows = append(rows, row)
	}
	return rows
}

// DatabaseOf returns what the word of a sentence stands for: a file or a server's
// URL to read, or a scratch database to do anything with.
func DatabaseOf(word string) *Database {
	d := &Database{Tables: []Table{{Name: "*"}}}
	switch {
	case word == DatabaseScratch:
		d.Twin, d.Tables[0].Allow = true, TableOps()
	case strings.Contains(word, "://"):
		d.Postgres, d.Secret = word, "PGPASSWORD"
	default:
		d.SQLite = word
	}
	return d
}

func (d *Database) checkSource() error {
	if d.SQLite != "" {
		return checkPath(d.SQLite)
	} else if d.Postgres == "" {
		return nil
	}
	_, err := ParsePostgres(d.Postgres)
	return err
}

func (d *Database) check(c *checker, at string) {
	if d == nil {
		return
	}
	c.require(d.SQLite == "" || d.Postgres == "", at, "has one of sqlite and postgres")
	if d.SQLite != "" {
		c.add(at+"/sqlite", d.checkSource())
	}
	c.add(at+"/postgres", d.checkSource())
	if d.Secret != "" {
		c.add(at+"/secret", CheckSecretName(d.Secret))
		c.require(d.Postgres != "", at+"/secret", "is the password of postgres, which is not set")
	}
	for i, t := range d.Tables {
		t.check(c, index(at+"/tables", i))
	}
}

func (t Table) check(c *checker, at string) {
	c.add(at+"/name", checkSQLName(t.Name))
	c.require(t.Allow == nil || len(t.Allow) > 0, at+"/allow", "must name an operation")
	for i, op := range t.Allow {
		oneOf(c, index(at+"/allow", i), op, TableOps()...)
		c.require(slices.Index(t.Allow, op) == i, index(at+"/allow", i), "is there twice")
	}
	if most := t.AtMost; most != nil {
		c.limit(at+"/at_most/count", most.Count)
		c.limit(at+"/at_most/total", most.Total)
		c.require(most.Count != nil || most.Total != nil, at+"/at_most", "needs a count or a total")
		c.require((most.Total != nil) == (most.Of != ""), at+"/at_most", `has "total" and "of", the column to add up, together`)
		if most.Per != "" {
			oneOf(c, at+"/at_most/per", most.Per, "second", "minute", "hour", "day")
		}
	}
	w := t.where()
	w.check(c, at)
	for _, row := range t.Rows() {
		c.add(at, CheckTableRow(row))
	}
	allows := func(ops ...Op) bool {
		return slices.ContainsFunc(t.Rows(), func(r Row) bool { return slices.Contains(ops, r.Op) })
	}
	c.require(w.Range == nil && w.Total == nil && w.Once == nil || allows(OpInsert, OpUpdate), at+"/allow", "needs insert or update for a range, a total or once_per")
	c.require(w.Columns == nil && w.Hide == nil || allows(OpSelect, OpInsert, OpUpdate), at+"/allow", "needs select, insert or update for columns or hide")
	c.require(w.Records == nil || allows(OpSelect, OpInsert, OpUpdate, OpDelete), at+"/records", "has no meaning for create")
}

// CheckApprovals refuses a table that has approval, and select beside other ops: its rows ask only about
// the others. It is no part of the document's own check, since a saved chain keeps the rows that it has.
func (d *Nouns) CheckApprovals() error {
	var c checker
	check := func(at string, g Grants, layers []Ceiling) {
		g.Database.checkApprovals(&c, at)
		for i, layer := range layers {
			layer.Database.checkApprovals(&c, index(at+"/layers", i))
		}
	}
	check("", d.Grants, d.Layers)
	for i, f := range d.With {
		check(index("/with", i), f.Grants, f.Layers)
	}
	return c.err
}

func (d *Database) checkApprovals(c *checker, at string) {
	if d == nil {
		return
	}
	for i, t := range d.Tables {
		c.require(!t.Approval || len(t.Allow) < 2 || !slices.Contains(t.Allow, OpSelect), index(at+"/database/tables", i)+"/approval",
			"would not cover select beside other operations; list the table again for select alone, with approval or without")
	}
}

// SQLiteCompanions returns the files that SQLite keeps beside a database.
func SQLiteCompanions(file string) []string {
	return []string{file + "-journal", file + "-wal", file + "-shm"}
}

// db holds that door to rows that it knows, and keeps its conditions from the others.
func (c *checker) db(at string, d *Door) {
	for i, row := range d.Rows {
		switch at := index(at+"/rows", i); {
		case d.Vocabulary() != "db":
			c.require(!row.Where.AboutTables(), at+"/where", "has a condition that only the db door holds")
			c.add(at+"/where", CheckConditions(d.Vocabulary(), row))
		case row.Op == OpPostgres:
			_, err := ParsePostgres(row.Resource)
			c.add(at+"/resource", err)
		default:
			c.add(at, CheckTableRow(row))
		}
	}
}
