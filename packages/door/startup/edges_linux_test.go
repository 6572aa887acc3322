package startup_test

import (
	"context"
	"io"
	"net"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
)

func TestNodeCallsOnlyAlongItsEdges(t *testing.T) {
	refused := make(chan audit.Entry, 1)
	link, files, err := startup.NewLink(startup.Config{Role: "db/postgres", Calls: []string{"kms"}}, startup.Events{
		Audit: func(e audit.Entry) { refused <- e },
		Call: func(_ context.Context, to string, conn *net.UnixConn) {
			_, _ = io.WriteString(conn, "reached "+to)
			_ = conn.Close()
		},
	})
	must(t, err)
	t.Cleanup(func() { must(t, link.Close()) })
	node, err := startup.Join(files)
	must(t, err)
	for role, want := range map[string]string{"kms": "reached kms", "net/direct": ""} {
		conn, err := node.Dialer(role)(t.Context())
		must(t, err)
		got, err := io.ReadAll(conn)
		must(t, err, conn.Close())
		if string(got) != want {
			t.Errorf("calling %s: got %q, want %q", role, got, want)
		}
	}
	if e := <-refused; e.Allowed || e.Subject != "db/postgres" || e.Resource != "net/direct" {
		t.Errorf("the audit line is %v", e)
	}
}
