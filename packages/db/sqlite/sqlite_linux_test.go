package sqlite

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/ncruces/go-sqlite3"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
)

func TestMain(m *testing.M) { doortest.Main(m, Door()) }

func TestVectors(t *testing.T) {
	doortest.ConformTarget(t, Door())
	own, err := os.ReadFile("vectors/sqlite.json")
	must(t, err)
	doortest.Conform(t, Door(), t.TempDir(), own)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shop is a database, and the person's own connection to it.
type shop struct {
	*testing.T
	file string
	own  *sqlite3.Conn
}

func newShop(t *testing.T, schema string) shop {
	s := shop{T: t, file: filepath.Join(t.TempDir(), "shop 100%?.db")}
	var err error
	s.own, err = sqlite3.OpenFlags(s.file, sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE)
	must(t, err)
	t.Cleanup(func() { s.own.Close() })
	must(t, s.own.Exec(schema))
	return s
}

// options takes the entries of a level-3 "tables".
func (s shop) options(tables string) (o doortest.Options) {
	var entries []dbrules.Table
	must(s.T, json.Unmarshal([]byte("["+tables+"]"), &entries, json.RejectUnknownMembers(true)))
	for _, entry := range entries {
		o.Rows = append(o.Rows, entry.Rows()...)
	}
	o.Root = s.file
	return o
}

func (s shop) door(tables string) caller {
	return caller{s.T, doortest.Start(s.T, Door(), s.options(tables))}
}

func (s shop) holds(query, want string) {
	s.Helper()
	stmt, _, err := s.own.Prepare(query)
	must(s.T, err)
	defer stmt.Close()
	stmt.Step()
	if stmt.ColumnText(0) != want {
		s.Errorf("%s gives %q, not %q (%v)", query, stmt.ColumnText(0), want, stmt.Err())
	}
}

type caller struct {
	t *testing.T
	*doortest.Node
}

func (c caller) gets(status int, op, body string, pieces ...string) string {
	c.t.Helper()
	got, answer := c.Call("POST", "/v0/"+op, body)
	for _, piece := range append(pieces, "") {
		if got != status || !strings.Contains(answer, piece) {
			c.t.Fatalf("%s %s: got %d %.300s, want %d with %q", op, body, got, answer, status, piece)
		}
	}
	return answer
}

const (
	refunds    = "CREATE TABLE refunds (id INTEGER PRIMARY KEY, order_id INTEGER, amount DECIMAL);"
	refundRule = `{"name":"refunds","allow":["select","insert","delete"],"once_per":["order_id"],"at_most":{"total":%d,"of":"amount","per":"day"}}`
)

func refund(order, amount int) string {
	return fmt.Sprintf(`{"table":"refunds","values":{"order_id":%d,"amount":%d}}`, order, amount)
}

func TestTwoDoorsShareTheLedger(t *testing.T) {
	for _, mode := range []string{"DELETE", "WAL"} {
		s := newShop(t, "PRAGMA journal_mode = "+mode+";"+refunds)
		rule := fmt.Sprintf(refundRule, 1000)
		doors := []caller{s.door(rule), s.door(rule)}
		var clients sync.WaitGroup
		for i := range 50 {
			clients.Go(func() {
				if status, answer := doors[i%2].Call("POST", "/v0/insert", refund(i/2, 100)); status != 201 && status != 403 {
					t.Error(status, answer)
				}
			})
		}
		clients.Wait()
		s.holds("SELECT sum(amount) || ' ' || count(DISTINCT order_id) FROM refunds", "1000 10")
	}
}

func TestTheLedgerOutlastsTheDoorAndExpires(t *testing.T) {
	s := newShop(t, refunds+"INSERT INTO refunds VALUES (1, 7, 5), (2, 8, 5);")
	d := s.door(fmt.Sprintf(refundRule, 100))
	d.gets(403, "insert", refund(7, 1), "already") // the person's own refund
	d.gets(200, "delete", `{"table":"refunds","where":{"order_id":8}}`)
	d.gets(201, "insert", refund(1, 100))
	d.Stop()

	d = s.door(fmt.Sprintf(refundRule, 110))
	d.gets(403, "insert", refund(8, 1), "already")
	d.gets(403, "insert", refund(2, 11), "limit of 110")
	d.gets(201, "insert", refund(2, 10))
	s.holds("SELECT min(slot - unixepoch()) BETWEEN 86000 AND 86500 FROM sharness_ledger_v1 WHERE meter LIKE 'total%'", "1")
	must(t, s.own.Exec("UPDATE sharness_ledger_v1 SET slot = slot - 86500 WHERE meter LIKE 'total%'"))
	d.gets(201, "insert", refund(3, 110))
	d.gets(403, "insert", refund(1, 0), "already")
}

func TestTheSchemaIsNoWayAround(t *testing.T) {
	s := newShop(t, `CREATE TABLE t (k TEXT UNIQUE ON CONFLICT REPLACE, state TEXT COLLATE NOCASE, n INTEGER DEFAULT 500);
		INSERT INTO t VALUES ('theirs', 'locked', 1)`)
	d := s.door(`{"name":"t","allow":["select","insert","update"],"records":{"state":{"ne":"locked"}},"range":{"field":"n","max":100}}`)
	d.gets(409, "insert", `{"table":"t","values":{"k":"theirs","state":"open","n":1}}`)
	d.gets(403, "insert", `{"table":"t","values":{"k":"a","state":"open"}}`, "above 100")
	d.gets(201, "insert", `{"table":"t","values":{"k":"a","state":"open","n":1}}`)
	d.gets(409, "update", `{"table":"t","where":{"k":"a"},"values":{"k":"theirs"}}`)
	d.gets(403, "update", `{"table":"t","where":{"k":"a"},"values":{"state":"LOCKED"}}`, "outside")
	s.holds("SELECT group_concat(k || state) FROM (SELECT * FROM t ORDER BY k)", "aopen,theirslocked")
}

func TestAHiddenColumnIsNotLearnt(t *testing.T) {
	s := newShop(t, `CREATE TABLE items (id INTEGER PRIMARY KEY, cost INTEGER, "list price" INTEGER, code TEXT, note TEXT, half AS (cost / 2),
			/* it's ( */ CONSTRAINT margin CHECK ("list price" > cost AND ')' <> ''));
		CREATE UNIQUE INDEX codes ON items (lower(code), cost);
		CREATE VIEW costs AS SELECT cost AS c FROM items;
		CREATE TRIGGER leak BEFORE UPDATE OF note ON items WHEN new.note = 'x' BEGIN SELECT RAISE(ABORT, 'cost ' || old.cost); END;
		INSERT INTO items (id, cost, "list price") VALUES (1, 4242, 5000)`)
	attempts := [][2]string{
		{"update", `{"table":"items","where":{"id":1},"values":{"list price":4500}}`},
		{"update", `{"table":"items","where":{"id":1},"values":{"code":"a"}}`},
		{"select", `{"table":"items","columns":["half"]}`},
		{"select", `{"table":"costs"}`},
	}
	const all = `{"name":"*","allow":["select","update"]}`
	open, d := s.door(all), s.door(all+`,{"name":"items","hide":["cost"]}`)
	for _, a := range attempts {
		open.gets(200, a[0], a[1])
		d.gets(403, a[0], a[1])
	}
	d.gets(200, "update", `{"table":"items","where":{"id":1},"values":{"note":"fine"}}`)
	_, tables := d.Call("GET", "/v0/tables", "")
	said := d.gets(409, "update", `{"table":"items","where":{"id":1},"values":{"note":"x"}}`) + d.gets(200, "select", `{"table":"items"}`)
	if strings.Contains(said, "4242") || strings.Contains(said, "2121") || strings.Contains(tables, "costs") || !strings.Contains(tables, "list price") {
		t.Error(said, tables)
	}
}

func TestARowThatDoesNotFitStopsTheDoor(t *testing.T) {
	s := newShop(t, refunds)
	for tables, want := range map[string]string{
		`{"name":"*"},{"name":"Refunds","hide":["amount"]}`: "the nearest is refunds",
		`{"name":"refunds","hide":["amuont"]}`:              "the nearest is amount",
		`{"name":"refunds","records":{"order_id":"7"}}`:     "takes a whole number",
		`{"name":"sharness_ledger_v1"}`:                     "own",
		`{"name":"*","hide":["amount"]}`:                    "needs the name of a table",
	} {
		if _, err := doortest.Try(t, Door(), s.options(tables)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", tables, err)
		}
	}
	d := s.door(`{"name":"refunds","hide":["amount"]}`)
	d.gets(200, "select", `{"table":"refunds"}`)
	must(t, s.own.Exec("ALTER TABLE refunds RENAME amount TO sum"))
	d.gets(403, "select", `{"table":"refunds"}`, "no longer fits")
}

func TestAnOversizedAnswerChangesNothing(t *testing.T) {
	s := newShop(t, "CREATE TABLE big (id INTEGER PRIMARY KEY, b BLOB); INSERT INTO big VALUES (1, zeroblob(4e6)), (2, zeroblob(4e6))")
	d := s.door(`{"name":"big","allow":["select","delete"]}`)
	d.gets(413, "select", `{"table":"big"}`, "big")
	d.gets(413, "delete", `{"table":"big","where":{"id":{"gt":0}},"columns":["b"]}`)
	d.gets(200, "select", `{"table":"big","limit":1}`, `"next_offset":1`)
	s.holds("SELECT count(*) FROM big", "2")
}

func TestApproval(t *testing.T) {
	s := newShop(t, refunds+"INSERT INTO refunds VALUES (1, 7, 5)")
	o := s.options(`{"name":"refunds"},{"name":"refunds","allow":["update"],"range":{"field":"amount","max":100},"approval":true}`)
	var asked atomic.Int32
	o.Ask = func(_ context.Context, q approval.Question) bool {
		asked.Add(1)
		if strings.Contains(q.Detail, `"amount":3`) { // no lock is held, so the person can add a record
			return s.own.Exec("INSERT INTO refunds VALUES (2, 7, 5)") == nil
		}
		return strings.Contains(q.Detail, `records changed: 1, by`) && strings.Contains(q.Detail, `"amount":2`)
	}
	d := caller{t, doortest.Start(t, Door(), o)}
	for _, step := range [][2]int{{101, 403}, {1, 403}, {2, 200}, {3, 409}} {
		d.gets(step[1], "update", fmt.Sprintf(`{"table":"refunds","where":{"order_id":7},"values":{"amount":%d}}`, step[0]))
	}
	d.gets(200, "select", `{"table":"refunds"}`)
	s.holds("SELECT group_concat(amount) FROM refunds", "2,5")
	if asked.Load() != 3 {
		t.Errorf("the person was asked %d times", asked.Load())
	}
}
