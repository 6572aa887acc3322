//go:build slow

package e2e

import "testing"

func TestAFlagGivenTwoValuesIsRefused(t *testing.T) {
	w := world(t)
	for _, flags := range [][]string{{"--db", "scratch", "--db", "a.sqlite"}, {"--workspace=.", "--workspace", ".."}, {"--review", "--review=false"}} {
		refused(t, w.Contain("echo started", flags...), "is given two different ones")
	}
	w.Contain("true", "--profile", "hello-world", "--profile", "coding-agent").OK().Says("the last one counts", "profile coding-agent")
	w.Contain("echo started", "--db", "scratch", "--db=scratch", "--env", "A=1", "--env", "B=2").OK().PrintsOnly("started")
	w.Sharness("contain", "--db", "scratch", "echo", "--db", "a").OK().PrintsOnly("--db a")
}

func TestApprovalIsNeverLeftOutOfASelect(t *testing.T) {
	w := world(t)
	withTables := func(tables string) string {
		return writePolicy(w, "tables.yaml", `{pbp: 1, level: 3, id: shop, files: {read: [$SYSTEM], exec_readable: true}, database: {twin: true, tables: [`+tables+`]}}`)
	}
	const both, message = `{name: t, allow: [select, create], approval: true}`, "list the table again for select alone"
	refused(t, w.Run(withTables(both), "echo started"), message)
	refused(t, w.Contain("echo started", "--db", "scratch", "--layer", withTables(both)), message)
	w.Run(withTables(`{name: t, approval: true}, {name: t, allow: [create], approval: true}`), "echo started").OK()
}

func TestALayerMayNameATableThatIsMissing(t *testing.T) {
	w := shopIn(t, "wal")
	w.Sh("mkdir ~/data; mv shop.sqlite ~/data").OK()
	layer := func(table string) string {
		return w.Write("~/org.yaml", `{pbp: 1, level: 3, id: org, database: {tables: [{name: "*"}, {name: `+table+`, hide: [wage]}]}}`)
	}
	app := w.StartContain(db+readOrder+`; echo ready; read go; db select '{"table":"staff"}'`, "--db", w.Path("~/data/shop.sqlite"), "--layer", layer("staff"))
	app.Await("ready")
	sqlite(w, w.Path("~/data/shop.sqlite"), "CREATE TABLE staff (name TEXT, wage INTEGER); INSERT INTO staff VALUES ('ada', 4242)")
	app.Send("go")
	app.Wait().OK().Prints("customer 1", `[{"name":"ada"}]`)
	w.Contain("echo started", "--db", w.Path("~/data/shop.sqlite"), "--layer", layer("Staff")).Exits(125).Says("the nearest is staff")
}
