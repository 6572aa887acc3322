package e2e

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// db starts a script: `db OP BODY` calls the door, and `refund ORDER AMOUNT` adds one.
const db = `db() { sharness-ai db call POST "/v0/$1" "$2"; }
refund() { db insert "{\"table\":\"refunds\",\"values\":{\"order_id\":$1,\"amount\":$2}}"; }
`

const readOrder = `db select '{"table":"orders","where":{"id":1}}'`

// sqlite runs statements in the person's own program, and returns what it printed.
func sqlite(w *rig.World, file, sql string) string {
	return w.Exec("sqlite3", "-cmd", ".timeout 30000", file, sql).OK().Text()
}

// shopIn returns the refund example, with its database made in a journal mode.
func shopIn(t *testing.T, mode string) *rig.World {
	w := example(t, "refunds")
	rig.Need(t, "sqlite3")
	w.Sh("sqlite3 shop.sqlite <shop.sql && sqlite3 shop.sqlite 'PRAGMA journal_mode = " + mode + "'").OK()
	return w
}

// writable returns the example's policy with the database's folder as a workspace.
func writable(w *rig.World) string {
	return writePolicy(w, "writable.yaml", strings.Replace(w.Read("refunds.yaml"), "./agent.sh],", ".], write: [.],", 1))
}

func noCompanions(w *rig.World) {
	for _, ending := range []string{"-journal", "-wal", "-shm"} {
		w.Lacks("shop.sqlite" + ending)
	}
}

// checkRefundExample checks one run of the example on a fresh database, and the next.
func checkRefundExample(t *testing.T, w *rig.World, args ...string) {
	t.Helper()
	if docs := w.Read(rig.Checkout("docs/db.md")); !strings.Contains(docs, "```yaml\n"+w.Read("refunds.yaml")+"```") {
		t.Error("the policy in docs/db.md is not the example's")
	}
	r := w.Exec("./run.sh", args...).OK().Prints(`"total":101.25}`, "allowed: a refund of 99.50").Omits("4111-")
	if allowed, refused := strings.Count(r.Stdout, "allowed:"), strings.Count(r.Stdout, "refused:"); allowed != 11 || refused != 6 {
		t.Errorf("%d were allowed and %d refused\n%s", allowed, refused, r)
	}
	w.Exec("./run.sh", args...).OK().Prints("refused: a refund of 99.50", "refused: a refund past")
}

// raceRefunds has 50 clients, through two doors, ask for 100 each for 25 orders.
func raceRefunds(t *testing.T, w *rig.World, policy string) {
	t.Helper()
	const script = db + `echo ready; read go; for order in $(seq 25); do refund $order 100 2>/dev/null & done; wait`
	sessions := []*rig.Process{w.Start("sharness-ai", "run", "--policy", policy, "--", "sh", "-c", script), w.Start("sharness-ai", "run", "--policy", policy, "--", "sh", "-c", script)}
	for _, s := range sessions {
		s.Await("ready")
	}
	for _, s := range sessions {
		s.Send("go")
	}
	said := sessions[0].Wait().OK().Stdout + sessions[1].Wait().OK().Stdout
	if strings.Count(said, `{"changed":1}`) != 10 || strings.Count(said, `"status":403`) != 40 {
		t.Errorf("want 10 refunds and 40 refusals:\n%s", said)
	}
}

const refunded = "SELECT CAST(sum(amount) AS INTEGER) || ' ' || count(DISTINCT order_id) FROM refunds"

// killInMidWrite kills the door while the app sends batches of 1,000 records, each
// in two steps. count returns how many records there are.
func killInMidWrite(t *testing.T, w *rig.World, policy, node string, count func() string) {
	t.Helper()
	step := `{"op":"insert","table":"refunds","values":[` + strings.TrimSuffix(strings.Repeat(`{"order_id":1,"amount":1},`, 500), ",") + `]}`
	body := `{"steps":[` + step + `,` + step + `]}`
	for range 3 {
		p := w.Start("sharness-ai", "run", "--policy", policy, "--", "sh", "-c", db+`for i in 1 2 3; do while db batch "$0"; do :; done & done; wait`, body)
		p.Await("results")
		if err := syscall.Kill(doorPID(t, p, node), syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		acknowledged := strings.Count(p.Wait().Says("did not answer").Stdout, "results")
		if n, err := strconv.Atoi(count()); err != nil || n%1000 != 0 || n < acknowledged*1000 {
			t.Fatalf("%d records after %d batches (%v)", n, acknowledged, err)
		}
	}
}

func doorPID(t *testing.T, launcher *rig.Process, node string) int {
	t.Helper()
	pid := doorProcess(launcher, node)
	if pid == 0 {
		t.Fatal(node, "is not running")
	}
	return pid
}

func withBinary(w *rig.World) *rig.World { return w.WithPath(filepath.Dir(rig.Binary())) }

func TestExampleRefunds(t *testing.T) {
	w := example(t, "refunds")
	rig.Need(t, "sqlite3")
	checkRefundExample(t, w)
	noCompanions(w)

	// With no conditions, and the file in plain sight, each attempt succeeds.
	w.Sh("sqlite3 open.sqlite <shop.sql").OK()
	open := writePolicy(w, "open.yaml", `{pbp: 1, level: 3, id: open, files: {read: [$SYSTEM, ./agent.sh, ./shop.sqlite], exec_readable: true},
database: {sqlite: ./open.sqlite, tables: [{name: "*", allow: [select, insert, delete]}]}}`)
	w.Run(open, "sh agent.sh").OK().Prints("4111-").Omits("refused")

	// The twin is one row more, and leaves the file as it is.
	w.Sh("rm shop.sqlite; sqlite3 shop.sqlite <shop.sql; sed 's/^database:/&\\n  twin: true/' refunds.yaml >twin.yaml").OK()
	twin := w.Run("twin.yaml", "sh agent.sh").OK()
	if sqlite(w, "shop.sqlite", "SELECT count(*) FROM refunds") != "0" || twin.Stdout != w.Run("refunds.yaml", "sh agent.sh").OK().Stdout {
		t.Errorf("the twin changed the file, or answered otherwise\n%s", twin)
	}
}

func TestDatabaseRefundsRace(t *testing.T) {
	for _, mode := range []string{"DELETE", "WAL"} {
		t.Run(mode, func(t *testing.T) {
			w, policy := shopIn(t, mode), "refunds.yaml"
			if !rig.Bare() {
				policy = writable(w)
			}
			raceRefunds(t, withBinary(w), policy)
			noCompanions(w)
			if sqlite(w, "shop.sqlite", refunded) != "1000 10" {
				t.Error(sqlite(w, "shop.sqlite", refunded))
			}
		})
	}
}

func TestDatabaseDoorKilledInMidWrite(t *testing.T) {
	for _, mode := range []string{"DELETE", "WAL"} {
		t.Run(mode, func(t *testing.T) {
			w, files := shopIn(t, mode), ", write: [.]"
			if rig.Bare() {
				files = ""
			}
			policy := writePolicy(w, "kill.yaml", `{pbp: 1, level: 3, id: kill, files: {read: [$SYSTEM], exec_readable: true`+files+`},
database: {sqlite: ./shop.sqlite, tables: [{name: refunds, allow: [select, insert], at_most: {count: 1000000000}}]}}`)
			killInMidWrite(t, withBinary(w), policy, "sharness-ai-db-sqlite", func() string {
				w.Run(policy, db+`db select '{"table":"refunds","limit":1}'`).OK() // the next door recovers it
				return sqlite(w, "shop.sqlite", "SELECT count(*) FROM refunds HAVING count(*) = (SELECT 0 + amount FROM sharness_ledger_v1) AND 'ok' = (SELECT * FROM pragma_integrity_check)")
			})
		})
	}
}

// A writer that is killed with part of its change in the file leaves a journal, which is the door's to replay.
func TestDatabaseHalfWrittenIsRolledBack(t *testing.T) {
	w, policy := shopIn(t, "DELETE"), "refunds.yaml"
	if !rig.Bare() {
		policy = writable(w)
	}
	before := w.Read("shop.sqlite")
	writer := w.Start("sqlite3", "shop.sqlite")
	writer.Send("PRAGMA cache_size = 1; BEGIN; UPDATE orders SET customer = hex(zeroblob(9000)); SELECT 'spilt';")
	writer.Await("spilt")
	writer.Signal(syscall.SIGKILL)
	writer.Ended()
	if w.Read("shop.sqlite") == before {
		t.Fatal("the file is untouched")
	}
	w.Run(policy, db+readOrder).OK().Prints("customer 1")
	w.Holds("shop.sqlite", before)
	noCompanions(w)
}

func TestDatabaseInTheWorkspace(t *testing.T) {
	w := shopIn(t, "DELETE")
	if rig.Bare() {
		refused(t, w.Contain("echo started", "--db", "shop.sqlite"), "keep it outside")
		w.Sh("mkdir ~/data; mv shop.sqlite ~/data").OK()
		w.Contain(db+readOrder+"; ! cat "+w.Path("~/data/shop.sqlite"), "--db", "~/data/shop.sqlite").OK().Prints("customer 1")
		return
	}
	const attempts = `for attempt in 'head -c 1 shop.sqlite' 'echo x >shop.sqlite-journal' 'echo x >shop.sqlite-wal' 'echo x >shop.sqlite-shm' \
		'rm shop.sqlite-journal' 'ln shop.sqlite second' 'mv agent.sh shop.sqlite-wal' 'mv shop.sqlite moved' 'mv shop.sql shop.sqlite'
		do if sh -c "$attempt" >/dev/null 2>&1; then echo "did: $attempt"; fi; done;`
	before := w.Read("shop.sqlite")
	w.Sh("git init -q").OK()
	w.Contain(db+attempts+readOrder+"; git add -A; ! refund 1 1", "--db", "shop.sqlite").OK().Prints("customer 1", "no row grants insert").Omits("did:").Says("barrier: setting")
	noCompanions(w)
	w.Holds("shop.sqlite", before)
	if r := w.Contain(attempts).OK(); strings.Count(r.Stdout, "did:") != 9 {
		t.Errorf("without the door:\n%s", r)
	}
}

func TestDatabaseOpenInWALMode(t *testing.T) {
	for _, file := range []string{"shop.sqlite", "../data/shop.sqlite"} {
		t.Run(file, func(t *testing.T) {
			w := shopIn(t, "WAL")
			if file != "shop.sqlite" {
				w.Sh("mkdir ../data; mv shop.sqlite ../data").OK()
			} else {
				rig.SkipIfBare(t, "the launch is refused, as another test shows")
			}
			own := w.Start("sqlite3", file)
			own.Send("UPDATE orders SET customer = 'only in the log'; SELECT 'updated';")
			own.Await("updated")
			app := w.StartContain(db+readOrder+"; read go; "+readOrder+"; read go; "+readOrder+"; ! cat "+file+"-wal", "--db", file)
			app.Await("only in the log")
			own.Send("UPDATE orders SET customer = 'while it runs';")
			own.Wait().OK()
			app.Send("go")
			app.Await("while it runs")

			own = w.Start("sqlite3", file)
			own.Send("UPDATE orders SET customer = 'by the next program'; SELECT 'updated';")
			own.Await("updated")
			app.Send("go")
			app.Wait().OK().Prints("by the next program")
			own.Send("UPDATE orders SET customer = 'after it';")
			own.Wait().OK()
			if sqlite(w, file, "SELECT customer FROM orders LIMIT 1") != "after it" {
				t.Error("the person's program lost its log")
			}
			noCompanions(w.In(filepath.Dir(w.Path(file))))
		})
	}
}

// Each time the person's program closes a database in WAL mode, it tries to remove the log.
func TestDatabaseThatIsOpenedAndClosedAllTheTime(t *testing.T) {
	w := shopIn(t, "WAL")
	rig.SkipIfBare(t, "there are no masks")
	own := w.Start("sh", "-ec", `until [ -e stop ]; do sqlite3 -cmd '.timeout 30000' shop.sqlite 'UPDATE orders SET total = total + 1'; done`)
	for range 5 {
		w.Contain(db+readOrder, "--db", "shop.sqlite").OK().Prints("customer 1").Omits("warning")
	}
	w.Write("stop", "")
	own.Wait().OK()
}

// The person's own write removes the journal, and with it the mask.
func TestDatabaseWhoseMaskIsLost(t *testing.T) {
	w := shopIn(t, "DELETE")
	rig.SkipIfBare(t, "there are no masks")
	policy := writable(w)
	app := w.StartRun(policy, db+"refund 1 1; read go; "+readOrder+"; ! refund 2 1; echo planted >shop.sqlite-journal; ! "+readOrder)
	app.Await("changed")
	sqlite(w, "shop.sqlite", "UPDATE orders SET customer = 'their own'")
	refused(t, w.Run(policy, "echo started"), "still running")
	before := w.Read("shop.sqlite")
	app.Send("go")
	app.Wait().OK().Prints("their own", "has replaced or removed shop.sqlite-journal").Says("an app could have put it")
	w.Holds("shop.sqlite", before)
	refused(t, w.Run(policy, "echo started"), "shop.sqlite-journal", "delete it")
	w.Sh("rm shop.sqlite-journal").OK()
	w.Run(policy, db+"refund 2 1").OK()
	noCompanions(w)
}

func TestDatabaseUnderReview(t *testing.T) {
	w := shopIn(t, "WAL")
	rig.SkipIfBare(t, "a review needs namespaces")
	policy := writePolicy(w, "review.yaml", strings.Replace(w.Read(writable(w)), "write: [.],", "write: [.], review: [/],", 1))
	edited := func(old, replacement string) string {
		return writePolicy(w, "edited.yaml", strings.Replace(w.Read(policy), old, replacement, 1))
	}
	before := w.Read("shop.sqlite")
	for _, flags := range [][]string{nil, {"--best-effort"}} {
		refused(t, w.Run(policy, "echo started", flags...), w.Path("shop.sqlite"), "under review", "select", "twin: true")
	}
	layer := writePolicy(w, "layer.yaml", "{pbp: 1, level: 3, id: company, files: {review: [/]}}")
	w.Run(writable(w), "echo started", "--layer", layer).Exits(125).PrintsOnly("").Says("under review")
	w.Run(edited("database:", "database:\n  twin: true"), db+"refund 1 5").OK()
	w.Contain(db+readOrder, "--review", "--db", "shop.sqlite").OK().Prints("total").Omits("not under review")
	w.Holds("shop.sqlite", before)
	noCompanions(w)

	w.Mkdir("drafts")
	w.Run(edited("review: [/]", "review: [./drafts]"), db+"refund 1 5; ! cat shop.sqlite").OK().Says("the db door's changes are not under review")
	if got := sqlite(w, "shop.sqlite", refunded); got != "5 1" {
		t.Error(got)
	}
}

func TestDatabaseFlag(t *testing.T) {
	w := shopIn(t, "DELETE")
	w.Contain(db+`db create '{"table":"t","define":[{"name":"n","type":"integer"}]}'; db insert '{"table":"t","values":{"n":7}}'
		db select '{"table":"t"}'; sharness-ai db hello`, "--db", "scratch").OK().Prints(`[{"n":7}]`, "sharness.db.sqlite.twin (twin)")
	w.Sh("mkdir ../data; mv shop.sqlite shop.sql ../data; ln -s ../data/shop.sqlite link.sqlite").OK()
	for word, want := range map[string]string{"missing.sqlite": "does not exist", ".": "is not a file", "../data/shop.sql": "not a database", "postgres://u:" + canary + "@localhost/d": "holds a password"} {
		refused(t, w.Contain("echo started", "--db", word).Omits(canary), want)
	}
	for edit, want := range map[string]string{"s/shop.sqlite/link.sqlite/": "link", `s,\./shop.sqlite,~/data/shop.sqlite,; s/card/crad/`: "the nearest is card"} {
		w.Sh(fmt.Sprintf("sed '%s' refunds.yaml >edited.yaml", edit)).OK()
		refused(t, w.Run("edited.yaml", "echo started"), want)
	}
}

func TestDatabaseServesAlone(t *testing.T) {
	w := shopIn(t, "WAL")
	rows := writePolicy(w, "rows.yaml", `{pbp: 1, id: shop, rows: [{resource: /orders, op: "*", where: {hide: [card]}}]}`)
	session := w.Path("~/session")
	door := w.Start(rig.Binary(), "db", "serve", "--target", "sqlite", "--root", "shop.sqlite", "--policy", rows, "--session", session)
	door.Await(`"url"`)
	w.Sharness("db", "hello", "--session", session).OK().Prints("sharness.db.sqlite (live)")
	w.Sharness("db", "call", "--session", session, "POST", "/v0/delete", `{"table":"orders","where":{"id":{"gt":1}}}`).OK().Prints(`"changed":59`)
	w.Sharness("db", "call", "--session", session, "POST", "/v0/select", `{"table":"orders"}`).OK().Prints("customer 1").Omits("4111")
	door.Signal(syscall.SIGTERM)
	door.Wait().OK()
	noCompanions(w)
}

func TestDatabaseAsMCPTools(t *testing.T) {
	w := shopIn(t, "DELETE")
	type args struct {
		Table  string           `json:"table"`
		Values map[string]int64 `json:"values,omitempty"`
	}
	c := connectMCP(t, w, installMCP(t, w), "run", "--policy", "refunds.yaml", "--", "sharness-ai-mcp")
	c.lists("db_tables", "db_select", "db_insert", "db_update", "db_delete", "db_batch")
	callTool(c, false, "db_tables", struct{}{}, `"name":"refunds"`)
	callTool(c, false, "db_insert", args{"refunds", map[string]int64{"order_id": 1, "amount": 100}}, `"changed":1`)
	callTool(c, true, "db_insert", args{"refunds", map[string]int64{"order_id": 2, "amount": 101}}, "403", "above 100", "row: ")
	callTool(c, false, "db_select", args{Table: "refunds"}, `"amount":100`)
}
