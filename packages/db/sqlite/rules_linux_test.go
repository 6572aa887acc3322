package sqlite

import (
	"context"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const staff = "CREATE TABLE staff (id INTEGER PRIMARY KEY, pay INTEGER, n INTEGER); INSERT INTO staff VALUES (1, 4242, 0);"

func TestAFilterCountsAsASelectEvenIfItsChangeIsRefused(t *testing.T) {
	const (
		changes = `{"name":"staff","allow":["update","delete"],"range":{"field":"n","max":5}}`
		probe   = `{"table":"staff","where":{"pay":{"gt":4000}},"values":{"n":6}}`
	)
	s := newShop(t, staff)
	open, d := s.door(changes+`,{"name":"staff"}`), s.door(changes+`,{"name":"staff","at_most":{"count":3}}`)
	d.gets(400, "delete", `{"table":"staff","where":{"wage":1}}`) // which tells nothing, and costs nothing
	d.gets(400, "select", `{"table":"staff","order":["wage"]}`)
	d.gets(403, "update", probe, "above 5")
	d.gets(200, "delete", `{"table":"staff","where":{"pay":1}}`, `"changed":0`)
	d.gets(400, "batch", `{"steps":[{"op":"select","table":"staff"},{"op":"delete","table":"staff"}]}`, "step 2")
	d.gets(403, "update", probe, "limit of 3 requests")
	d.gets(403, "select", `{"table":"staff"}`, "limit of 3 requests")
	open.gets(403, "update", probe, "above 5")
}

func TestAFilterNeedsTheApprovalOfASelectBeforeItRuns(t *testing.T) {
	s := newShop(t, staff)
	o := s.options(`{"name":"staff","allow":["update"],"range":{"field":"n","max":5}},{"name":"staff","approval":true}`)
	o.Ask = func(_ context.Context, q approval.Question) bool {
		return strings.Contains(q.Detail, `"where":{"id":1}`)
	}
	d := caller{t, doortest.Start(t, Door(), o)}
	d.gets(403, "update", `{"table":"staff","where":{"pay":{"gt":4000}},"values":{"n":6}}`, "did not approve")
	d.gets(403, "update", `{"table":"staff","where":{"pay":{"gt":5000}},"values":{"n":6}}`, "did not approve")
	d.gets(200, "update", `{"table":"staff","where":{"id":1},"values":{"n":5}}`)
}

func TestThePersonsKeyIsOneKeyHoweverItIsSpelt(t *testing.T) {
	s := newShop(t, `CREATE TABLE t (shop INTEGER, k TEXT); INSERT INTO t VALUES (1, '007'), (1, 'ÉA'), (1, 'tab' || char(9)), (1, '1.50')`)
	for _, key := range []string{`"k"`, `"shop","k"`} {
		d := s.door(`{"name":"t","allow":["insert"],"once_per":[` + key + `]}`)
		for _, k := range []string{"7", "éa", "tab", "1.5"} {
			d.gets(403, "insert", `{"table":"t","values":[{"shop":1,"k":"new"},{"shop":1,"k":"`+k+`"}]}`, "already")
		}
	}
	s.door(`{"name":"t","allow":["insert"],"once_per":["shop","k"]}`).gets(201, "insert", `{"table":"t","values":[{"shop":2,"k":"7"},{"shop":1,"k":"8"}]}`)
}

func TestAComputedColumnIsNoWayAround(t *testing.T) {
	s := newShop(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, count INTEGER, price DECIMAL(9, 2), cost INTEGER, note TEXT DEFAULT ',',
			net AS (count * 10), amount AS (max(net, 0)), margin AS (price - cost), loud AS (upper(note)), CHECK (margin > 0));
		INSERT INTO t (id, count, price, cost) VALUES (1, 1, 50, 42)`)
	const all = `{"name":"t","allow":["select","insert","update"]`
	open, d := s.door(all+`}`), s.door(all+`,"hide":["cost"],"at_most":{"total":100,"of":"amount"}}`)
	for values, want := range map[string]string{`{"count":1000}`: "takes a total", `{"price":45}`: "hidden column"} {
		d.gets(403, "update", `{"table":"t","where":{"id":1},"values":`+values+`}`, want)
		open.gets(200, "update", `{"table":"t","where":{"id":1},"values":`+values+`}`)
	}
	d.gets(200, "update", `{"table":"t","where":{"id":1},"values":{"note":"a"},"columns":["loud"]}`, `"A"`)
	d.gets(403, "select", `{"table":"t","columns":["margin"]}`, "computed from a hidden")
}

func TestARowForEveryOpAsksAboutASelect(t *testing.T) {
	o := newShop(t, "CREATE TABLE staff (n INTEGER)").options(`{"name":"staff"}`)
	o.Rows = []policy.Row{{Resource: "/staff", Op: policy.OpAny, Where: &policy.Where{Approval: true}}}
	for answer, status := range map[bool]int{false: 403, true: 200} {
		o.Ask = func(context.Context, approval.Question) bool { return answer }
		caller{t, doortest.Start(t, Door(), o)}.gets(status, "select", `{"table":"staff"}`)
	}
}
