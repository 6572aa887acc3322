package sqlite

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/ncruces/go-sqlite3"

	dbdoor "github.com/sharness-ai/sharness-go/packages/db"
	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// inMemory starts a door on a database of its own.
func inMemory(t testing.TB, schema, tables string) *doortest.Node {
	var entries []dbrules.Table
	if err := json.Unmarshal([]byte("["+tables+"]"), &entries); err != nil {
		t.Fatal(err)
	}
	var o doortest.Options
	for _, entry := range entries {
		o.Rows = append(o.Rows, entry.Rows()...)
	}
	return doortest.Start(t, dbdoor.Door("sharness.db.sqlite", policy.Live, emits, func(*door.Setup) (dbdoor.Target, error) {
		conn, err := sqlite3.Open(":memory:")
		if err != nil {
			return nil, err
		} else if err := conn.Exec(schema); err != nil {
			return nil, err
		}
		return Over(conn)
	}), o)
}

func post(t *testing.T, n *doortest.Node, op, body string) (status int, answer string) {
	response, err := n.App.Do(t.Context(), http.MethodPost, "/v0/"+op, strings.NewReader(body))
	must(t, err)
	defer response.Body.Close()
	var text jsontext.Value
	must(t, json.UnmarshalRead(response.Body, &text))
	return response.StatusCode, string(text)
}

// FuzzRequest holds that no request makes the door fail, and that two databases which
// differ only in what is withheld answer every request alike.
func FuzzRequest(f *testing.F) {
	const (
		schema = `CREATE TABLE t (id INTEGER PRIMARY KEY, n DECIMAL, s TEXT, b BLOB, a, card INTEGER, half AS (card / 2), mine INTEGER, CHECK (n < card));
			CREATE INDEX cards ON t (card); CREATE TABLE closed (x); INSERT INTO t (id, n, s, card, mine) VALUES `
		tables = `{"name":"t","allow":["select","update","delete"],"hide":["card"],"records":{"mine":1}}`
	)
	one := inMemory(f, schema+"(1, 1, 'a', 10, 1), (2, 1, 'a', 99, 1), (3, 1, 'x', 5, 0)", tables)
	other := inMemory(f, schema+"(1, 1, 'a', 77, 1), (2, 1, 'a', 20, 1), (3, 2, 'y', 50, 0)", tables)
	for _, step := range []string{
		`"op":"select","table":"t","order":["-s"],"limit":1,"offset":1`,
		`"op":"select","table":"t","columns":["s","half"]`,
		`"op":"select","table":"t","where":{"card":{"gt":50}}`,
		`"op":"select","table":"t","where":{"s":{"contains":"x","not_in":["'","\""]},"n":{"lte":1e2},"b":null}`,
		`"op":"select","table":"t\" --","columns":["\"card\""]`,
		`"op":"update","table":"t","where":{"id":{"in":[1,3]}},"values":{"b":{"base64":""},"a":1.5},"columns":["a","b"]`,
		`"op":"update","table":"t","where":{"id":1},"values":{"n":50}`,
		`"op":"delete","table":"t","where":{"s":"x"},"columns":["id"]`,
		`"op":"insert","table":"closed","values":[{"x":true}]`,
	} {
		f.Add(`{"steps":[{` + step + `}]}`)
	}
	f.Fuzz(func(t *testing.T, body string) {
		status, answer := post(t, one, "batch", body)
		otherStatus, otherAnswer := post(t, other, "batch", body)
		// The schema's checker names any one of several faults.
		if status >= http.StatusInternalServerError || status != otherStatus || answer != otherAnswer && status != http.StatusBadRequest {
			t.Errorf("got %d %s\nand %d %s", status, answer, otherStatus, otherAnswer)
		}
	})
}

// FuzzValue holds that a value comes back as it was stored, and that a filter finds it.
func FuzzValue(f *testing.F) {
	n := inMemory(f, "CREATE TABLE t (i INTEGER, d DECIMAL, s TEXT, b BLOB)", `{"name":"t","allow":["select","insert","delete"]}`)
	for _, seed := range []string{"9223372036854775807", "9223372036854775808", "-0.0", "0.1", "1e21", "1e-7", `""`, `"'; --\u2028"`, `{"base64":""}`, `{"base64":"AP8="}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) {
		value := jsontext.Value(written)
		if value.Compact() != nil {
			return
		}
		for _, column := range []string{`"i"`, `"d"`, `"s"`, `"b"`} {
			pair := "{" + column + ":" + string(value) + "}"
			if status, _ := post(t, n, "insert", `{"table":"t","values":`+pair+`}`); status != http.StatusCreated {
				continue
			}
			_, answer := post(t, n, "delete", `{"table":"t","where":`+pair+`,"columns":[`+column+`]}`)
			var got struct {
				Records []map[string]jsontext.Value `json:"records"`
			}
			must(t, json.Unmarshal([]byte(answer), &got))
			if len(got.Records) == 0 || !same(got.Records[0][column[1:2]], value) {
				t.Errorf("%s came back as %s", pair, answer)
			}
		}
	})
}

func same(a, b jsontext.Value) bool {
	if a.Kind() == '0' && b.Kind() == '0' {
		return dbdoor.Value{Kind: dbdoor.Decimal, Text: string(a)}.Number().Cmp(dbdoor.Value{Kind: dbdoor.Decimal, Text: string(b)}.Number()) == 0
	}
	if x, isBytes := dbrules.BytesOf(a); isBytes {
		y, _ := dbrules.BytesOf(b)
		return string(x) == string(y)
	}
	return a.Canonicalize() == nil && b.Canonicalize() == nil && string(a) == string(b)
}
