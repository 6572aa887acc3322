package remote_test

import (
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/remote"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// viaGateway returns a role's client for a gateway that has an edge from the app alone.
func (l *link) viaGateway(role string) *wire.Client {
	minted, err := identity.Mint("session", l.manifest, role, "net/direct")
	must(l.t, err)
	g, err := remote.NewGateway(minted["net/direct"], l.doors[0], []string{policy.RoleApp}, l.doors, l.edges, func(audit.Entry) {})
	must(l.t, err)
	l.t.Cleanup(g.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(l.t, err)
	g.Serve(startup.Socket{Face: policy.FaceDoor, Listener: listener})
	dial, err := wire.DialURL("https://" + listener.Addr().String())
	must(l.t, err)
	client, err := wire.NewClient(minted[role], "net", dial)
	must(l.t, err)
	return client
}

func TestAGatewayAdmitsOnlyTheRolesWithAnEdge(t *testing.T) {
	l := newLink(t, hash("a"), nil)
	l.wants(l.viaGateway(policy.RoleApp), "")
	if _, err := l.viaGateway("llm/tools").Hello(t.Context()); err == nil || l.served.Load() != 1 {
		t.Errorf("a role without an edge got %v, and %d calls were served", err, l.served.Load())
	}
}

func TestATunnelCrossesTheLink(t *testing.T) {
	l := newLink(t, hash("a"), func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.URL.Path == remote.AlivePath {
			return
		}
		if conn, err := wire.Switch(w); err == nil {
			defer conn.Close()
			_, _ = io.WriteString(conn, "first ")
			_, _ = io.CopyN(conn, conn, 4)
		}
	})
	for _, client := range []*wire.Client{l.client(nil), l.viaGateway(policy.RoleApp)} {
		conn, err := client.Tunnel(t.Context(), "db.test:5432")
		must(t, err)
		_, err = io.WriteString(conn, "echo")
		must(t, err)
		if got, err := io.ReadAll(conn); string(got) != "first echo" {
			t.Errorf("got %q, %v", got, err)
		}
		conn.Close()
	}
}
