package chain

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

func withDatabase(database, more string) (*policy.Manifest, error) {
	doc, err := policy.Parse("p.yaml", []byte("{pbp: 1, level: 3, id: p, database: {"+database+"}, "+more+"}"), doors...)
	if err != nil {
		return nil, err
	}
	c, err := Compile(doc)
	return Body[*policy.Manifest](c), err
}

func dbRows(m *policy.Manifest) []policy.Row {
	if i := slices.IndexFunc(m.Doors, func(d policy.Door) bool { return d.Vocabulary() == "db" }); i >= 0 {
		return m.Doors[i].Rows
	}
	return nil
}

func TestABadDatabaseIsRefusedByName(t *testing.T) {
	table := func(keys string) string { return "twin: true, tables: [{name: t, " + keys + "}]" }
	for database, want := range map[string]string{
		table(`records: {gone: {"null": true}, n: {in: [1, 2]}}`): "",
		"tables: [{name: t}]":                                 "needs sqlite, postgres or twin",
		"sqlite: ./a":                                         "needs tables",
		"sqlite: a.db, tables: [{name: t}]":                   `must start with "/"`,
		`sqlite: ./a, postgres: "postgres://u@h/d"`:           "one of sqlite and postgres",
		`postgres: "postgres://u:pw@h/d"`:                     "holds a password",
		`postgres: "postgres://u@*.test/d"`:                   "one host",
		"sqlite: ./a, secret: PW":                             "which is not set",
		`twin: true, tables: [{name: "*", hide: [a]}]`:        "needs the name of a table",
		table("allow: [read]"):                                "not one of select",
		table("once_per: [a]"):                                "needs insert or update",
		table("allow: [delete], hide: [a]"):                   "needs select, insert or update",
		table("allow: [insert], at_most: {total: 5}"):         `"total" and "of"`,
		table("allow: [insert], at_most: {count: 5, per: x}"): "not one of second",
		table("records: {a: {like: x}}"):                      "not one of eq",
		table("records: {}"):                                  "must name a column",
		table("columns: []"):                                  "must name a column",
	} {
		if _, err := withDatabase(database, ""); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", database, err, want)
		}
	}
}

func TestADatabaseUnderALayer(t *testing.T) {
	const (
		tables = `, tables: [{name: "*"}, {name: r, allow: [insert]}]`
		file   = "sqlite: /data/shop.db"
		server = `postgres: "postgres://u@db.test/shop", secret: PW`
		whole  = "select / insert /r"
	)
	for _, c := range [][3]string{
		{file, "process: {max_pids: 5}", whole},
		{file, "database: {" + file + "}, files: {read: [/usr]}", whole},
		{file, `database: {` + file + `, tables: [{name: "*"}]}, files: {read: [/usr]}`, "select /"},
		{file, "database: {tables: [{name: o, hide: [c]}]}", `select / select /o where {"hide":["c"]} select / where {"within":["/o"]}`},
		{file, "database: {tables: [{name: r, allow: [insert, delete], approval: true}]}", `insert /r insert /r where {"approval":true} delete /r where {"approval":true} delete /r where {"never":true}`},
		{file, "database: {tables: []}", ""},
		{file, "database: {sqlite: /data/other.db}", ""},
		{file, "database: {twin: true}", ""},
		{file, "files: {read: [/usr]}", ""},
		{file, `files: {hide: ["/**/*.db"]}`, ""},
		{file, "files: {hide: [/data]}", ""},
		{file, `files: {hide: ["/**/*.key"]}`, whole},
		{server, "database: {" + server + "}, network: {sites: []}, secrets: []", whole + " postgres"},
		{server, `database: {postgres: "postgres://u@db.test/other", secret: PW}`, ""},
		{server, "database: {" + file + "}", ""},
		{server, "secrets: []", ""},
		{server, "network: none", ""},
	} {
		m, err := withDatabase(c[0]+tables, "layers: [{name: l, "+c[1]+"}]")
		if err != nil {
			t.Fatal(c[1], err)
		}
		var got []string
		for _, row := range dbRows(m) {
			got = append(got, row.String())
			if row.Op == dbrules.OpPostgres {
				got[len(got)-1] = "postgres"
			}
		}
		want := strings.Fields(c[2])
		slices.Sort(want)
		if !slices.Equal(slices.Sorted(strings.FieldsSeq(strings.Join(got, " "))), want) {
			t.Errorf("%s: got %q, want %s", c[1], got, c[2])
		}
	}
}

func TestDatabasesAreCompared(t *testing.T) {
	// Each is wider than all before it.
	var manifests []*policy.Manifest
	for _, tables := range []string{
		"{name: o, columns: [a], records: {a: 1, b: 2}}", "{name: o, columns: [a, b], records: {a: 1}}", "{name: o}",
		"{name: o}, {name: r, allow: [insert], at_most: {total: 5, of: n, per: day}}",
		"{name: o}, {name: r, allow: [insert], at_most: {total: 9, of: n, per: hour}}",
		`{name: "*"}, {name: r, allow: [insert]}`, `{name: "*", allow: [select, insert, update]}`,
	} {
		m, err := withDatabase("sqlite: /shop.db, tables: ["+tables+"]", "")
		if err != nil {
			t.Fatal(err)
		}
		manifests = append(manifests, m)
	}
	for i, m := range manifests {
		for j, than := range manifests {
			if wider := narrow.Wider(doors, m, narrow.Whole("other", than), nil); (len(wider) > 0) != (i > j) {
				t.Errorf("%d against %d: %v", i, j, wider)
			}
		}
	}
}

// asked returns each condition that the rows put on an op, and whether they grant it.
func asked(rows []policy.Row, table string, op policy.Op) (conditions []string, granted bool) {
	limits, granted := dbrules.TableLimits(rows, table, op)
	for _, l := range limits {
		for name, has := range map[string]bool{
			fmt.Sprint("hide", l.Hide): l.Hide != nil, "records" + string(l.Records): l.Records != nil, fmt.Sprint("frozen", l.Frozen): l.Frozen != nil,
			"range": l.Range != nil, "total": l.Total != nil, "approval": l.Approval,
		} {
			if has {
				conditions = append(conditions, name)
			}
		}
	}
	return conditions, granted
}

func TestTablesUnderALayerAreTheIntersection(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 1))
	conditions := []*policy.Where{
		nil, nil, nil, {Never: true}, {Within: []string{"/a"}}, {Approval: true}, {Hide: []string{"x"}}, {Records: jsontext.Value(`{"x":1}`)},
		{Range: &policy.Range{Field: "n", Max: new(int64(5))}}, {Total: &policy.Total{Field: "n", Max: 5}},
	}
	ops := append(dbrules.TableOps(), policy.OpAny, policy.OpAny)
	manifest := func() *policy.Manifest {
		d := policy.Door{Name: "sharness.db.sqlite.twin", Exec: "sharness-ai-db-sqlite-twin", Mode: policy.Twin}
		for n := 1 + random.IntN(6); len(d.Rows) < n; {
			row := policy.Row{Resource: []string{"/", "/a", "/b"}[random.IntN(3)], Op: ops[random.IntN(len(ops))], Where: conditions[random.IntN(len(conditions))]}
			if dbrules.CheckTableRow(row) == nil {
				d.Rows = append(d.Rows, row)
			}
		}
		return &policy.Manifest{Doors: []policy.Door{d}}
	}
	for range 3000 {
		own, limit := manifest(), manifest()
		both, err := narrow.Apply(doors, own, []policy.Layer{narrow.Whole("l", limit)}, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, table := range []string{"a", "b", "c"} {
			for _, op := range dbrules.TableOps() {
				first, inFirst := asked(dbRows(own), table, op)
				second, inSecond := asked(dbRows(limit), table, op)
				got, granted := asked(dbRows(both), table, op)
				lost := slices.ContainsFunc(append(first, second...), func(c string) bool { return !slices.Contains(got, c) })
				if granted != (inFirst && inSecond) || granted && lost {
					t.Fatalf("%s %s: %v under %v gives %v", op, table, dbRows(own), dbRows(limit), dbRows(both))
				}
			}
		}
		if dbRows(both) != nil && dbrules.WithholdsRecords(dbRows(own)) && !dbrules.WithholdsRecords(dbRows(both)) {
			t.Fatalf("%v under %v opens the views: %v", dbRows(own), dbRows(limit), dbRows(both))
		}
		if wider := narrow.Wider(doors, own, narrow.Whole("itself", own), nil); len(wider) > 0 {
			t.Fatalf("%v is wider than itself: %v", dbRows(own), wider)
		}
	}
}

func TestASavedChainKeepsAnApprovalThatLeavesOutSelect(t *testing.T) {
	doc, err := policy.Parse("p.yaml", []byte("{pbp: 1, level: 3, id: p, database: {twin: true, tables: [{name: t, allow: [select, insert], approval: true}]}}"), doors...)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Compile(doc); err == nil {
		t.Error("the policy itself is not refused")
	}
	saved, err := Options{saved: true}.Compile(doc)
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := recompute(saved, readReleases); err != nil {
		t.Error(err)
	}
}
