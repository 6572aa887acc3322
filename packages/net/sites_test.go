package netdoor_test

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	netdoor "github.com/sharness-ai/sharness-go/packages/net"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// expectReset allows for a reset that comes before the dial has returned.
func (s *session) expectReset(host string) {
	s.Helper()
	conn, err := net.Dial("tcp", s.address(host))
	if err == nil {
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(hung))
		_, err = io.ReadAll(conn)
	}
	if !errors.Is(err, syscall.ECONNRESET) {
		s.Errorf("a connection to %s got %v, want a reset", host, err)
	}
}

func TestNames(t *testing.T) {
	s := open(t, serve(t, echo), "a.test:PORT", "*.wild.test:PORT", "pinned.test=127.0.0.1")
	seen := map[string]bool{}
	for _, name := range []string{"a.test", "x.wild.test", "x.y.wild.test"} {
		first, again := must(s.lookup(name)), must(s.lookup(strings.ToUpper(name)))
		addr := netip.MustParseAddr(first[0])
		if len(first) != 1 || again[0] != first[0] || seen[first[0]] || !addr.IsLoopback() || addr.As4()[1] == 0 {
			t.Errorf("%s has %v, then %v", name, first, again)
		}
		seen[first[0]] = true
	}
	var want []string
	for _, name := range []string{"wild.test", "x.a.test", "notwild.test", "pinned.test"} {
		_, err := s.lookup(name)
		if dns, ok := errors.AsType[*net.DNSError](err); !ok || !dns.IsNotFound {
			t.Errorf("%s: got %v, want no such host", name, err)
		}
		line := "403 resolve " + name + " --sites " + name
		want = append(want, line, line) // A and AAAA
	}
	s.expectAudit(want...)
	s.expectCalls()
}

func TestWithNoRowsEverythingIsRefused(t *testing.T) {
	s := open(t, serve(t, echo))
	s.expectReset("127.0.0.1")
	s.dial(s.proxy).send("CONNECT a.test:443 HTTP/1.1\r\n\r\n").expectResponse(403, `"hint":"--sites a.test"`)
	s.expectAudit("403 tcp localhost:PORT --sites localhost:PORT", "403 http a.test:443 --sites a.test")
	s.expectCalls()
}

func TestTheLocalAddressNamesTheSite(t *testing.T) {
	s := open(t, serve(t, echo), "a.test:PORT", "otherport.test", "127.0.0.9:PORT", "*:1")
	s.site("a.test").send("\x00").expect("\x00")
	s.site("127.0.0.9").send("\x00").expect("\x00")
	s.expectReset("otherport.test")
	s.expectReset("127.0.0.8")
	s.expectAudit("200 tcp a.test:PORT", "200 tcp 127.0.0.9:PORT",
		"403 tcp otherport.test:PORT --sites otherport.test:PORT", "403 tcp 127.0.0.8:PORT --sites 127.0.0.8:PORT")
	s.expectCalls("a.test", public, "127.0.0.9")
}

func TestLocalhostInEverySpelling(t *testing.T) {
	for site, dialled := range map[string]string{"localhost:PORT": "127.0.0.1", "127.0.0.1:PORT": "127.0.0.1", "[::1]:PORT": "::1"} {
		t.Run(site, func(t *testing.T) {
			s := open(t, webWorld(t), site)
			c := s.site("127.0.0.1")
			for _, host := range []string{"localhost:PORT", "127.0.0.1:PORT", "[::1]:PORT"} {
				c.send(get(host)).expectResponse(200, host)
			}
			c.send(get("a.test")).expectResponse(403, "Host")
			s.tunnel("::1").send(get("localhost")).expectResponse(200, "")
			s.dial(s.proxy).send("CONNECT localhost:1 HTTP/1.1\r\n\r\n").expectResponse(403, "--sites localhost:1")
			s.expectCalls(dialled, dialled)
		})
	}
}

func TestRowsThatCannotBeHeld(t *testing.T) {
	node := netdoor.New("sharness.net.test", policy.Twin, []byte("{}"), new(world))
	start := func(row policy.Row) error {
		_, err := doortest.Try(t, node, doortest.Options{Rows: []policy.Row{row}})
		return err
	}
	if err := start(policy.Row{Resource: "a.test:443", Op: netsite.OpTLS}); err != nil {
		t.Fatal(err)
	}
	for _, row := range []policy.Row{
		{Resource: "a.test:443", Op: netsite.OpTLS, Where: &policy.Where{AppendOnly: true}},
		{Resource: "a.test:443", Op: netsite.OpTLS, Where: &policy.Where{Address: "10.0.0.1"}},
		{Resource: "a.test:443", Op: netsite.OpTLS, Where: &policy.Where{Never: true}, Subject: "bash"},
		{Resource: "a.test", Op: netsite.OpTLS},
		{Resource: "a.test", Op: netsite.OpResolve},
		{Resource: "*.test", Op: netsite.OpResolve, Where: &policy.Where{Address: "10.0.0.1"}},
		{Resource: "a.test", Op: netsite.OpResolve, Where: &policy.Where{Address: "0.0.0.0"}},
		{Resource: "a.test", Op: netsite.OpResolve, Where: &policy.Where{Address: "10.0.0.1", Approval: true}},
	} {
		if err := start(row); err == nil || !strings.Contains(err.Error(), "cannot hold the row") {
			t.Errorf("with %v: %v", row, err)
		}
	}
}

func TestARowIsForItsSubject(t *testing.T) {
	node := doortest.Start(t, netdoor.New("sharness.net.test", policy.Twin, []byte("{}"), new(world)), doortest.Options{
		Peers: []string{"llm"}, Rows: []policy.Row{{Subject: "llm", Resource: "a.test:443", Op: netsite.OpTLS}},
	})
	for role, want := range map[string]int{"llm": 200, policy.RoleApp: 403} {
		response := must(node.Client(role).Do(t.Context(), "POST", "/v0/check", strings.NewReader(`{"site":"a.test"}`)))
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("%s got %d, want %d", role, response.StatusCode, want)
		}
	}
	s := &session{TB: t, Node: node}
	s.dial(node.Listen(policy.FaceProxy)).send("CONNECT a.test:443 HTTP/1.1\r\n\r\n").expectResponse(403, "no row")
}
