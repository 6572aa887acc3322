//go:build slow

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const (
	postgresNode     = "sharness-ai-db-postgres"
	postgresPassword = "pg-" + canary
)

// postgresServer is Debian's PostgreSQL, run by a user who is not root, on loopback with TLS and a password.
type postgresServer struct {
	*rig.World
	bin, port string
	process   *rig.Process
	databases atomic.Int32
}

func startPostgres(t *testing.T, w *rig.World) *postgresServer {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if found == nil {
		testskip.Missing(t, "PostgreSQL in /usr/lib/postgresql")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	s := &postgresServer{World: w, bin: found[len(found)-1], port: fmt.Sprint(free.Addr().(*net.TCPAddr).Port)}
	// initdb wants its user to have a name, which this one gets from a file of the test's own.
	wrapper, _ := filepath.Glob("/usr/lib/*/libnss_wrapper.so")
	if wrapper == nil {
		testskip.Missing(t, "libnss_wrapper.so")
	}
	named := w.With("LD_PRELOAD="+wrapper[0], "NSS_WRAPPER_GROUP=/etc/group", "NSS_WRAPPER_PASSWD="+w.Write("passwd", fmt.Sprintf("ada:x:%d:%d::/:/bin/sh\n", w.UID, w.GID)))
	named.Exec(s.bin+"/initdb", "-D", "data", "-U", "owner", "-A", "scram-sha-256", "--pwfile", w.Write("password", postgresPassword), "--no-sync", "--locale", "C.UTF-8").OK()
	w.Sh(`for name in data/server other; do openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 \
		-subj /CN=db.test -addext subjectAltName=DNS:db.test -keyout $name.key -out $name.crt; done; cp data/server.crt .`).OK()
	s.start(t)
	return s
}

func (s *postgresServer) start(t *testing.T) {
	s.process = s.Start(s.bin+"/postgres", "-D", "data", "-p", s.port, "-h", "127.0.0.1", "-k", "", "-c", "ssl=on", "-c", "fsync=off", "-c", "log_min_messages=fatal")
	t.Cleanup(s.stop) // before the rig kills it, which would leave its shared memory
	rig.Await(t, "PostgreSQL", func() bool {
		return s.Exec(s.bin+"/pg_isready", "-h", "127.0.0.1", "-p", s.port, "-U", "owner").Exit == 0
	})
}

func (s *postgresServer) stop() {
	if p := s.process; p != nil {
		s.process = nil
		p.Signal(syscall.SIGINT)
		p.Wait()
	}
}

// postgresWorld is a user with the example, the node, the password and a database of their own.
type postgresWorld struct {
	*rig.World
	t      *testing.T
	server *postgresServer
	url    string
}

func (w postgresWorld) psql(url, sql string) *rig.Result {
	return w.Exec(w.server.bin+"/psql", "-XqAt", "-v", "ON_ERROR_STOP=1", url, "-f", w.Write("statements.sql", sql))
}

func (w postgresWorld) sql(sql string) string { return w.psql(w.url, sql).OK().Text() }

// policy returns the example's, with its database replaced by these keys.
func (w postgresWorld) policy(keys string) string {
	return writePolicy(w.World, "postgres.yaml", strings.Replace(w.Read("refunds.yaml"), "sqlite: ./shop.sqlite", keys, 1))
}

func (w postgresWorld) example() string {
	return w.policy("postgres: " + w.url + "\n  secret: PGPASSWORD")
}

func (w postgresWorld) withTables(tables string) string {
	return writePolicy(w.World, "tables.yaml", `{pbp: 1, level: 3, id: shop, files: {read: [$SYSTEM], exec_readable: true},
database: {postgres: "`+w.url+`", secret: PGPASSWORD, tables: [`+tables+`]}}`)
}

func (w postgresWorld) run(policy, script string) *rig.Result {
	return w.Exec("sharness-ai", "run", "--policy", policy, "--", "sh", "-ec", db+script)
}

func TestPostgres(t *testing.T) {
	installed := world(t)
	rig.NeedOffline(t)
	bin := installed.Mkdir(filepath.Join(installed.Root, "installed"))
	installed.Program(filepath.Join(bin, "sharness-ai"), installed.Read(rig.Binary()))
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", bin, "./cmd/"+postgresNode)
	build.Dir, build.Env = rig.Checkout("packages/db/postgres"), append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	shared := startPostgres(t, installed)
	for name, test := range map[string]func(postgresWorld){
		"example": postgresWorld.refunds, "race": postgresWorld.race, "vectors": postgresWorld.vectors, "types": postgresWorld.types, "computed": postgresWorld.computed,
		"partition": postgresWorld.partition, "trusted": postgresWorld.trusted, "binding": postgresWorld.binding, "domains": postgresWorld.domains,
		"kill": postgresWorld.kill, "lost": postgresWorld.lost, "password": postgresWorld.password, "tls": postgresWorld.tls, "translate": postgresWorld.translate,
	} {
		t.Run(name, func(t *testing.T) {
			w := postgresWorld{World: example(t, "refunds").WithPath(bin).With("PGPASSWORD=" + postgresPassword), t: t, server: shared}
			if name == "lost" { // it stops its server
				w.server = startPostgres(t, rig.New(t))
			}
			address, database := "postgres://owner@127.0.0.1:"+w.server.port+"/", fmt.Sprint("shop", w.server.databases.Add(1))
			w.psql(address+"postgres", "CREATE DATABASE "+database).OK()
			w.url = address + database
			w.sql(w.Read("shop.sql"))
			test(w)
		})
	}
}

func (w postgresWorld) refunds() { checkRefundExample(w.t, w.World, w.url) }

func (w postgresWorld) race() {
	raceRefunds(w.t, w.World, w.example())
	if w.sql(refunded) != "1000 10" {
		w.t.Error(w.sql(refunded))
	}
}

func (w postgresWorld) vectors() {
	w.With("SHARNESS_AI_POSTGRES="+w.url).Exec("sharness-ai", "conformance", "db.postgres").OK().Prints("sharness.db.postgres (live): 21 held, 0 refused")
	type suite struct {
		Vectors []struct {
			Steps []struct{ Path, Body, Reply string }
		}
	}
	script, want := "", ""
	for _, step := range decode[suite](w.t, w.Read(rig.Checkout("packages/db/postgres/vectors/postgres.json"))).Vectors[0].Steps {
		script, want = script+fmt.Sprintf("sharness-ai db call POST %s '%s';", step.Path, step.Body), step.Reply
	}
	w.run(w.withTables(`{name: "*", allow: [create, insert, select]}`), script).OK().Prints(want)
}

func (w postgresWorld) types() {
	w.sql(`CREATE TYPE mood AS ENUM ('low', 'high'); CREATE DOMAIN cents AS numeric(6, 2);
		CREATE TABLE things (id uuid, day date, doc json, m mood, tags int[], price cents, cost int DEFAULT 4242, small smallint, CHECK (small < cost));
		CREATE TABLE parts (id int, secret text) PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF parts DEFAULT;`)
	const id = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
	add := func(values string) string { return `db insert '{"table":"things","values":{` + values + `}}';` }
	policy := w.withTables(`{name: "*"}, {name: things, allow: [select, insert, update], hide: [cost], once_per: [id]}, {name: parts, hide: [secret]}`)
	w.run(policy, add(`"id":"`+id+`","day":"2026-01-02","doc":"{\"a\": 1}","m":"high","tags":"{1,2}","price":1.5`)+
		`db select '{"table":"things","where":{"day":{"gt":"2026-01-01"},"m":{"gt":"low"}}}';`+
		"! "+add(`"id":"{`+strings.ToUpper(strings.ReplaceAll(id, "-", ""))+`}"`)+"! "+add(`"price":1.005`)+"! "+add(`"day":"soon"`)+"! "+add(`"small":5000`)+
		`! db update '{"table":"things","where":{"m":"high"},"values":{"small":1}}'; ! db select '{"table":"part"}'`).OK().
		Prints(`{"id":"`+id+`","day":"2026-01-02","doc":"{\"a\": 1}","m":"high","tags":"{1,2}","price":1.50,"small":null}`,
			"for this id already", "2 decimal places", "does not fit its column", `"status":409`, "would tell of a hidden column", "view or a partition").Omits("4242,")
}

func (w postgresWorld) computed() {
	w.sql(`CREATE TABLE lines (id int GENERATED ALWAYS AS IDENTITY, k text, n int, price numeric(6, -2), cost int DEFAULT 42, note text,
			amount int GENERATED ALWAYS AS (n * 10) STORED, margin numeric GENERATED ALWAYS AS (price - cost) STORED CHECK (margin > 0));
		INSERT INTO lines (k, n, price) VALUES ('007', 1, 100); CREATE VIEW wide AS SELECT repeat('x', 33 << 20) AS text;`)
	set := func(values string) string {
		return `db update '{"table":"lines","where":{"id":1},"values":{` + values + `}}';`
	}
	add := func(values string) string { return `db insert '{"table":"lines","values":{"n":1,` + values + `}}';` }
	policy := w.withTables(`{name: wide}, {name: lines, hide: [cost], at_most: {count: 5}},
		{name: lines, allow: [insert, update], once_per: [k], at_most: {total: 100, of: amount}}`)
	w.run(policy, `! db select '{"table":"wide"}'; db select '{"table":"lines"}';`+set(`"note":"a"`)+"! "+set(`"n":1000`)+"! "+set(`"price":200`)+
		add(`"k":"8","price":200`)+"! "+add(`"k":"9","price":149`)+"! "+add(`"k":"7"`)+set(`"note":"b"`)+"! "+set(`"note":"c"`)).OK().
		Prints(`"status":413`, `{"id":1,"k":"007","n":1,"price":100,"note":null,"amount":10}`,
			"takes a total", "would tell of a hidden column", "-2 decimal places", "for this k already", "limit of 5 requests")
}

func (w postgresWorld) partition() {
	w.sql(`CREATE TABLE pay (year int, wage int) PARTITION BY LIST (year); CREATE TABLE pay_now PARTITION OF pay DEFAULT; INSERT INTO pay VALUES (1, 4242);`)
	const read = `db select '{"table":"pay"}'`
	w.run(w.withTables(`{name: "*"}, {name: pay_now}`), read).OK().Prints("4242")
	w.run(w.withTables(`{name: "*"}, {name: pay_now, hide: [wage]}`), read).Fails().Prints("that partition").Omits(":4242")
}

func (w postgresWorld) kill() {
	killInMidWrite(w.t, w.World, w.withTables("{name: refunds, allow: [insert], at_most: {count: 1000000000}}"), postgresNode, func() string {
		return w.sql("SELECT count(*) FROM refunds HAVING count(*) = (SELECT amount::bigint FROM sharness_ledger_v1)")
	})
}

func (w postgresWorld) lost() {
	app := w.Start("sharness-ai", "run", "--policy", w.example(), "--", "sh", "-c", db+`while read order; do refund $order 1 2>/dev/null; echo "done $order"; done`)
	ask := func(order string) {
		app.Send(order)
		app.Await("done " + order)
	}
	ask("1")
	w.sql("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = 'sharness'")
	ask("2")
	w.server.stop()
	ask("3")
	w.server.start(w.t)
	ask("4")
	app.Wait().OK().Prints(`"status":502`, "cannot be reached")
	if w.sql("SELECT string_agg(order_id::text, ' ' ORDER BY order_id) FROM refunds") != "1 2 4" {
		w.t.Error(w.sql("TABLE refunds"))
	}
}

func (w postgresWorld) password() {
	direct := "bash -c 'exec 3<>/dev/tcp/127.0.0.1/" + w.server.port + "' 2>/dev/null"
	contain := func(user *rig.World, script string, flags ...string) *rig.Result {
		return user.Exec("sharness-ai", append(append([]string{"contain", "--env", "PG*", "--db", w.url}, flags...), "--", "sh", "-ec", db+script)...)
	}
	contain(w.World, readOrder+"; env; sharness-ai db call GET /v0/policy; ! "+direct).OK().Prints("customer 1").Omits(postgresPassword)
	w.Sh("cat "+w.State("sessions")+"/*/*.jsonl").OK().Prints("db/postgres", "127.0.0.1:"+w.server.port, "PGPASSWORD").Omits(postgresPassword)
	refused(w.t, contain(w.With("PGPASSWORD=not-the-password"), "echo started"), "password authentication failed")
	refused(w.t, contain(w.World, "echo started", "--sites", "localhost:"+w.server.port), "without the door")
	contain(w.World, direct, "--sites", "localhost:"+w.server.port, "--best-effort").OK()
}

func (w postgresWorld) tls() {
	w.sql("CREATE VIEW link AS SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
	roots := func(name string) string { return "&sslrootcert=" + w.Write("~/"+name, w.server.Read(name)) }
	for _, c := range [][3]string{
		{"db.test", "", ""}, {"db.test", roots("server.crt")[1:], "true"}, {"other.test", roots("server.crt")[1:], ""},
		{"db.test", "sslmode=prefer", "true"}, {"db.test", "sslmode=disable", "false"}, {"db.test", "sslmode=require", "true"},
		{"db.test", "sslmode=verify-full" + roots("server.crt"), "true"}, {"other.test", "sslmode=verify-ca" + roots("server.crt"), "true"},
		{"other.test", "sslmode=verify-full" + roots("server.crt"), ""}, {"db.test", "sslmode=verify-full" + roots("other.crt"), ""},
		{"db.test", "sslmode=require" + roots("other.crt"), ""}, {"db.test", "sslmode=verify-full", ""},
	} {
		url := strings.Replace(w.url, "127.0.0.1", c[0], 1) + "?" + c[1]
		r := w.Exec("sharness-ai", "contain", "--db", url, "--resolve", c[0]+"=127.0.0.1", "--", "sh", "-ec", db+`db select '{"table":"link"}'`)
		if c[2] == "" {
			refused(w.t, r, "certificate")
			continue
		}
		r.OK().Prints(`"ssl":` + c[2])
		if strings.Contains(r.Stderr, "is not checked") == strings.Contains(c[1], "sslrootcert") {
			w.t.Errorf("the note on the certificate is wrong\n%s", r)
		}
	}
}

func (w postgresWorld) connect(user *rig.World, query string) *rig.Result {
	url := strings.Replace(w.url, "127.0.0.1", "db.test", 1) + query
	return user.Exec("sharness-ai", "contain", "--db", url, "--resolve", "db.test=127.0.0.1", "--", "sh", "-ec", db+readOrder)
}

func (w postgresWorld) trusted() {
	trusting := w.With("SSL_CERT_FILE=" + w.Write("~/roots.pem", w.server.Read("server.crt")))
	for _, query := range []string{"", "?sslrootcert=system", "?sslmode=verify-full"} {
		w.connect(trusting, query).OK().Prints("customer 1").Omits("is not checked")
		refused(w.t, w.connect(w.World, query), "add sslrootcert")
	}
}

func (w postgresWorld) binding() {
	w.connect(w.World, "?sslmode=require&channel_binding=require").OK().Prints("customer 1")
	w.connect(w.World, "?sslmode=disable&channel_binding=prefer").OK().Prints("customer 1")
	refused(w.t, w.connect(w.World, "?sslmode=disable&channel_binding=require"), "channel binding required")
	refused(w.t, w.connect(w.World, "?channel_binding=yes"), "channel_binding is one of")
}

func (w postgresWorld) domains() {
	w.sql(`CREATE DOMAIN cents AS numeric(6, 2); CREATE DOMAIN positive AS cents CHECK (VALUE > 0); CREATE DOMAIN price AS positive; CREATE TABLE goods (p price);`)
	add := func(p string) string { return `db insert '{"table":"goods","values":{"p":` + p + `}}';` }
	w.run(w.withTables(`{name: goods, allow: [select, insert], range: {field: p, max: 10}}`),
		add("1.5")+"! "+add("1.005")+"! "+add("11")+`db select '{"table":"goods"}'; sharness-ai db call GET /v0/tables`).OK().
		Prints(`[{"p":1.50}]`, "2 decimal places", `"type":"decimal"`)
}

// translate tries each act through the door, and then as SQL under the translated role.
func (w postgresWorld) translate() {
	const fresh = `TRUNCATE refunds, tickets; INSERT INTO tickets VALUES (1, 'o''hara', 'a'), (2, 'other', 'b'), (3, NULL, 'c');`
	w.sql("CREATE TABLE tickets (id serial, team text, body text); CREATE TABLE keys (k text); CREATE TABLE notes (n text); CREATE VIEW cards AS SELECT card FROM orders;")
	policy := w.withTables(`{name: "*"}, {name: orders, hide: [card], records: {id: {lte: 2}}}, {name: keys, approval: true},
		{name: refunds, allow: [insert, update], range: {field: amount, min: 1, max: 100}, once_per: [order_id]},
		{name: tickets, allow: [select, insert], records: {team: {in: ["o'hara", "a\nb\\"]}}}, {name: tickets, allow: [update, delete]}`)
	script := w.Exec("sharness-ai", "policy", "translate", policy, "--to", "postgres").OK().Says("once_per are not held", "needs approval is closed").Stdout
	w.sql(script + script + "CREATE ROLE app LOGIN PASSWORD '" + postgresPassword + "' IN ROLE sharness_shop; CREATE ROLE staff LOGIN PASSWORD '" + postgresPassword + "'; GRANT SELECT ON orders TO staff")
	acts := []struct{ op, body, sql, door, server string }{
		{"select", `"orders","columns":["id"]`, "SELECT id FROM orders ORDER BY id", `[{"id":1},{"id":2}]`, "1\n2"},
		{"select", `"orders","where":{"card":"x"}`, "SELECT id FROM orders WHERE card = 'x'", "", ""},
		{"select", `"cards"`, "TABLE cards", "", ""},
		{"select", `"notes"`, "SELECT count(*) FROM notes", `[]`, "0"},
		{"insert", `"refunds","values":{"order_id":1,"amount":100}`, "INSERT INTO refunds VALUES (1, 100) RETURNING 1", `"changed":1`, "1"},
		{"insert", `"refunds","values":{"order_id":2,"amount":100.01}`, "INSERT INTO refunds VALUES (2, 100.01)", "", ""},
		{"insert", `"refunds","values":{"order_id":2,"amount":0}`, "INSERT INTO refunds VALUES (2, 0)", "", ""},
		{"update", `"refunds","where":{"order_id":1},"values":{"amount":101}`, "UPDATE refunds SET amount = 101", "", ""},
		{"update", `"refunds","where":{"order_id":1},"values":{"order_id":2}`, "UPDATE refunds SET order_id = 2", "", ""},
		{"delete", `"refunds","where":{"order_id":1}`, "DELETE FROM refunds", "", ""},
		{"insert", `"tickets","values":{"team":"other"}`, "INSERT INTO tickets (team) VALUES ('other')", "", ""},
		{"update", `"tickets","where":{"id":1},"values":{"team":"other"}`, "UPDATE tickets SET team = 'other'", "", ""},
		{"update", `"tickets","where":{"id":{"gt":0}},"values":{"body":"x"}`, "UPDATE tickets SET body = 'x' RETURNING 1", `"changed":1`, "1"},
		{"delete", `"tickets","where":{"id":{"gt":0}}`, "DELETE FROM tickets RETURNING 1", `"changed":1`, "1"},
		{"insert", `"tickets","values":{"team":"a\nb\\"}`, `INSERT INTO tickets (team) VALUES (E'a\nb\\') RETURNING 1`, `"changed":1`, "1"},
	}
	calls := ""
	for _, act := range acts {
		calls += fmt.Sprintf(`db %s '{"table":%s}' || :;`, act.op, act.body)
	}
	w.sql(fresh)
	answers := strings.Split(w.run(policy, calls).OK().Text(), "\n")
	w.sql(fresh)
	app := strings.Replace(w.url, "owner", "app", 1)
	for i, act := range acts {
		if r := w.psql(app, act.sql); act.server != "" {
			r.OK().PrintsOnly(act.server)
		} else {
			act.door = `"status":403`
			if !strings.Contains(r.Fails().Stderr, "permission denied") {
				r.Says("violates row-level security")
			}
		}
		w.sql("BEGIN;" + act.sql + "; ROLLBACK")
		if !strings.Contains(answers[i], act.door) { // the owner can do each
			w.t.Errorf("%s: the door answered %s", act.sql, answers[i])
		}
	}
	w.psql(app, "TABLE keys").Fails().Says("permission denied")
	w.psql(strings.Replace(w.url, "owner", "staff", 1), "SELECT count(*) FROM orders").OK().PrintsOnly("60")
}
