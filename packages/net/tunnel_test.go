package netdoor_test

import (
	"io"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	netdoor "github.com/sharness-ai/sharness-go/packages/net"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestOnlyADoorGetsAStream(t *testing.T) {
	const role = "db/postgres"
	w := serve(t, echo)
	node := doortest.Start(t, netdoor.New("sharness.net.test", policy.Twin, []byte("{}"), w), doortest.Options{Peers: []string{role}, Rows: []policy.Row{
		{Resource: "a.test:5432", Op: netsite.OpTCP},
		{Subject: role, Resource: "a.test:5432", Op: netsite.OpTCP},
		{Subject: role, Resource: "a.test:443", Op: netsite.OpTLS},
		{Subject: role, Resource: "a.test:5433", Op: netsite.OpTCP},
		{Subject: role, Resource: "a.test:5433", Op: netsite.OpHTTP, Where: &policy.Where{Count: &policy.Count{Max: 5}}},
	}})
	door := node.Client(role)
	conn := must(door.Tunnel(t.Context(), "a.test:5432"))
	defer conn.Close()
	must(io.WriteString(conn, "ping"))
	if got := must(io.ReadAll(io.LimitReader(conn, 4))); string(got) != "ping" {
		t.Errorf("got %q", got)
	}
	for address, want := range map[string]string{"a.test:5434": "no row allows", "a.test:443": "another protocol", "a.test:5433": "only HTTP"} {
		if _, err := door.Tunnel(t.Context(), address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", address, err)
		}
	}
	if _, err := node.App.Tunnel(t.Context(), "a.test:5432"); err == nil {
		t.Error("the app got a stream")
	}
}
