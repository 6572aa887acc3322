package door_test

import (
	"bufio"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func dial(t *testing.T, address string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(time.Minute))) // only so that a failure ends
	return conn
}

func tlsAs(t testing.TB, pem identity.PEM) *tls.Config {
	t.Helper()
	id, err := pem.Parse()
	must(t, err)
	return id.Client("echo")
}

// send writes raw text and leaves the connection open.
func send(t *testing.T, address string, config *tls.Config, text string) net.Conn {
	t.Helper()
	conn := tls.Client(dial(t, address), config)
	_, _ = io.WriteString(conn, text) // a refusal shows in the answer
	return conn
}

// statusOn returns the answer's status, or 0 if the door hangs up.
func statusOn(t *testing.T, conn net.Conn) int {
	t.Helper()
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the door neither answered nor hung up")
	} else if err != nil {
		return 0
	}
	return resp.StatusCode
}

const (
	hello = "GET /v0/hello HTTP/1.1\r\nHost: x\r\n\r\n"
	put   = "PUT /v0/say/a HTTP/1.1\r\nHost: x\r\n"
)

func TestBadInputIsRefusedAndTheDoorKeepsServing(t *testing.T) {
	t.Parallel()
	node := doortest.Start(t, echo(), doortest.Options{})
	address, app := node.Listen(policy.FaceDoor), tlsAs(t, node.Identities["app"])
	cases := []struct {
		name string
		conn net.Conn
		want []int
	}{
		{"a good request", send(t, address, app, hello), []int{200}},
		{"not HTTP", send(t, address, app, "\x00\x01 nonsense\r\n\r\n"), []int{400}},
		{"a huge header", send(t, address, app, put+"X: "+strings.Repeat("x", 32<<10)+"\r\n\r\n"), []int{431}},
		{"a huge body that is announced and not sent", send(t, address, app, put+"Content-Length: 99999999999\r\n\r\n"), []int{413}},
		{"too many chunks", send(t, address, app, put+"Transfer-Encoding: chunked\r\n\r\nff\r\n"+strings.Repeat("x", 255)+"\r\n"), []int{413}},
		{"a malformed chunk", send(t, address, app, put+"Transfer-Encoding: chunked\r\n\r\nzz\r\n"), []int{400}},
		{"a refused request whose body never comes", send(t, address, app, "PUT /none HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n"), []int{404}},
		{"a stalled body", send(t, address, app, put+"Content-Length: 9\r\n\r\nabc"), []int{408}},
		{"a stalled header", send(t, address, app, put), []int{0, 400}},
		{"a stalled handshake", dial(t, address), []int{0}},
	}
	if status, _ := node.Call("PUT", "/v0/say/a", "meanwhile"); status != 200 {
		t.Errorf("while others stall: %d", status)
	}
	for _, c := range cases {
		if got := statusOn(t, c.conn); !slices.Contains(c.want, got) {
			t.Errorf("%s: got %d, want %v", c.name, got, c.want)
		}
	}
	if got := statusOn(t, send(t, address, app, hello)); got != 200 {
		t.Errorf("afterwards: %d", got)
	}
}

// net/http reads 4 KiB more than the 16 KiB that it is given.
func TestAHeaderAtItsEdge(t *testing.T) {
	t.Parallel()
	node := doortest.Start(t, echo(), doortest.Options{})
	address, app := node.Listen(policy.FaceDoor), tlsAs(t, node.Identities["app"])
	const start, end = "GET /v0/hello HTTP/1.1\r\nHost: x\r\nX: ", "\r\n\r\n"
	for size, want := range map[int]int{20 << 10: 200, 20<<10 + 1: 431} {
		if got := statusOn(t, send(t, address, app, start+strings.Repeat("x", size-len(start+end))+end)); got != want {
			t.Errorf("%d bytes: got %d, want %d", size, got, want)
		}
	}
}

func TestBadCertificatesAreRefusedAndAudited(t *testing.T) {
	node := doortest.Start(t, echo(), doortest.Options{})
	address, app := node.Listen(policy.FaceDoor), tlsAs(t, node.Identities["app"])
	other := tlsAs(t, doortest.Start(t, echo(), doortest.Options{}).Identities["app"])
	for reason, change := range map[string]func(*tls.Config){
		"unknown authority":    func(c *tls.Config) { c.Certificates = other.Certificates },
		"didn't provide":       func(c *tls.Config) { c.Certificates = nil },
		"has no edge":          func(c *tls.Config) { c.Certificates = tlsAs(t, node.Identities["echo/plain"]).Certificates },
		"unsupported versions": func(c *tls.Config) { c.MinVersion, c.MaxVersion = tls.VersionTLS12, tls.VersionTLS12 },
	} {
		config := app.Clone()
		change(config)
		if got := statusOn(t, send(t, address, config, hello)); got != 0 {
			t.Errorf("%s: got %d", reason, got)
		}
		node.Await(func(e audit.Entry) bool { return !e.Allowed && e.Op == "connect" && strings.Contains(e.Reason, reason) })
	}
	if got := statusOn(t, send(t, address, app, hello)); got != 200 {
		t.Errorf("the app: %d", got)
	}
}

func TestConnectionsAreCapped(t *testing.T) {
	t.Parallel()
	node := doortest.Start(t, echo(), doortest.Options{})
	address, app := node.Listen(policy.FaceDoor), tlsAs(t, node.Identities["app"])
	var open []net.Conn
	// The launcher's connection may not have closed yet, so the last place can take several tries.
	for refused := 0; len(open) < 512; {
		if conn := send(t, address, app, hello); statusOn(t, conn) == 200 {
			open = append(open, conn)
			continue
		}
		refused++
		if refused == 300 {
			t.Fatalf("%d connections were served", len(open))
		}
		time.Sleep(100 * time.Millisecond)
	}
	if got := statusOn(t, send(t, address, app, hello)); got != 0 {
		t.Fatalf("one connection more: %d", got)
	}
	node.Await(func(e audit.Entry) bool { return strings.Contains(e.Reason, "512 connections") })
	_, _ = io.WriteString(open[0], hello)
	if got := statusOn(t, open[0]); got != 200 {
		t.Errorf("an earlier connection: %d", got)
	}
}

func TestAPlainFaceServesAndAudits(t *testing.T) {
	node := doortest.Start(t, echo(), doortest.Options{})
	text, err := io.ReadAll(dial(t, node.Listen(policy.FaceProxy)))
	if entries := node.Stop(); err != nil || string(text) != "plain" || len(entries) != 1 || entries[0].Op != "greet" {
		t.Errorf("got %q, %v and %v", text, err, entries)
	}
}

func TestANodeRefusesToStart(t *testing.T) {
	unhandled := echo()
	unhandled.Open = func(door.Setup) (door.Service, error) { return door.Service{}, nil }
	if _, err := doortest.Try(t, unhandled, doortest.Options{}); err == nil || !strings.Contains(err.Error(), "has no handler") {
		t.Errorf("without handlers: %v", err)
	}
	for op, starts := range map[policy.Op]bool{"say": true, "*": true, "shout": false} {
		_, err := doortest.Try(t, echo(), doortest.Options{Rows: []policy.Row{{Resource: "/", Op: op}}})
		if (err == nil) != starts || err != nil && !strings.Contains(err.Error(), "cannot hold the row") {
			t.Errorf("a row for %s: %v", op, err)
		}
	}
}
