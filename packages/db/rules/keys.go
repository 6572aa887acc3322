package dbrules

import (
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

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
	Allow    []policy.Op    `json:"allow,omitzero"`
	Columns  []string       `json:"columns,omitzero"`
	Hide     []string       `json:"hide,omitzero"`
	Records  jsontext.Value `json:"records,omitzero"`
	Range    *policy.Range  `json:"range,omitzero"`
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

func (t Table) where() policy.Where {
	w := policy.Where{Columns: t.Columns, Hide: t.Hide, Records: t.Records, Range: t.Range, Once: t.OncePer, Approval: t.Approval}
	if most := t.AtMost; most != nil {
		if most.Count != nil {
			w.Count = &policy.Count{Max: *most.Count, Seconds: policy.SecondsPer(most.Per)}
		}
		if most.Total != nil {
			w.Total = &policy.Total{Field: most.Of, Max: *most.Total, Seconds: policy.SecondsPer(most.Per)}
		}
	}
	return w
}

// Rows returns one row of the db door for each op.
func (t Table) Rows() (rows []policy.Row) {
	ops, resource := t.Allow, "/"+t.Name
	if ops == nil {
		ops = []policy.Op{OpSelect}
	}
	if t.Name == "*" {
		resource = "/"
	}
	for _, op := range ops {
		row := policy.Row{Resource: resource, Op: op}
		if w := bearingOn(t.where(), op, ops...); !reflect.ValueOf(w).IsZero() {
			row.Where = &w
		}
		rows = append(rows, row)
	}
	return rows
}

func (d *Database) checkSource() error {
	if d.SQLite != "" {
		return policy.CheckPath(d.SQLite)
	} else if d.Postgres == "" {
		return nil
	}
	_, err := ParsePostgres(d.Postgres)
	return err
}

func checkDatabase(c *policy.Checker, at string, d *Database) {
	c.Require(d.SQLite == "" || d.Postgres == "", at, "has one of sqlite and postgres")
	if d.SQLite != "" {
		c.Add(at+"/sqlite", d.checkSource())
	}
	c.Add(at+"/postgres", d.checkSource())
	if d.Secret != "" {
		c.Add(at+"/secret", policy.CheckSecretName(d.Secret))
		c.Require(d.Postgres != "", at+"/secret", "is the password of postgres, which is not set")
	}
	for i, t := range d.Tables {
		t.check(c, policy.Index(at+"/tables", i))
	}
}

func (t Table) check(c *policy.Checker, at string) {
	c.Add(at+"/name", checkSQLName(t.Name))
	c.Require(t.Allow == nil || len(t.Allow) > 0, at+"/allow", "must name an operation")
	for i, op := range t.Allow {
		policy.OneOf(c, policy.Index(at+"/allow", i), op, TableOps()...)
		c.Require(slices.Index(t.Allow, op) == i, policy.Index(at+"/allow", i), "is there twice")
	}
	if most := t.AtMost; most != nil {
		c.Limit(at+"/at_most/count", most.Count)
		c.Limit(at+"/at_most/total", most.Total)
		c.Require(most.Count != nil || most.Total != nil, at+"/at_most", "needs a count or a total")
		c.Require((most.Total != nil) == (most.Of != ""), at+"/at_most", `has "total" and "of", the column to add up, together`)
		c.Period(at+"/at_most/per", most.Per)
	}
	w := t.where()
	c.Where(at, &w)
	for _, row := range t.Rows() {
		c.Add(at, CheckTableRow(row))
	}
	allows := func(ops ...policy.Op) bool {
		return slices.ContainsFunc(t.Rows(), func(r policy.Row) bool { return slices.Contains(ops, r.Op) })
	}
	c.Require(w.Range == nil && w.Total == nil && w.Once == nil || allows(OpInsert, OpUpdate), at+"/allow", "needs insert or update for a range, a total or once_per")
	c.Require(w.Columns == nil && w.Hide == nil || allows(OpSelect, OpInsert, OpUpdate), at+"/allow", "needs select, insert or update for columns or hide")
	c.Require(w.Records == nil || allows(OpSelect, OpInsert, OpUpdate, OpDelete), at+"/records", "has no meaning for create")
}

// checkApprovals refuses a table that has approval, and select beside other ops: its rows ask only about the others.
func checkApprovals(c *policy.Checker, at string, g policy.Grants) {
	d := DatabaseKey.Get(g.Keys)
	if d == nil {
		return
	}
	for i, t := range d.Tables {
		c.Require(!t.Approval || len(t.Allow) < 2 || !slices.Contains(t.Allow, OpSelect), policy.Index(at+"/database/tables", i)+"/approval",
			"would not cover select beside other operations; list the table again for select alone, with approval or without")
	}
}

// SideFiles returns the files that SQLite keeps beside a database.
func SideFiles(file string) []string {
	return []string{file + "-journal", file + "-wal", file + "-shm"}
}
