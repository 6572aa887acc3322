package netdoor_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	netdoor "github.com/sharness-ai/sharness-go/packages/net"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestMain(m *testing.M) {
	// After a body that it refused, net/http waits half a second before it closes.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("net/http.(*conn).closeWriteAndWait"))
}

// hung ends a test that would otherwise wait for ever.
const hung = 20 * time.Second

// public is never dialled: a world sends every connection to its own server.
const public = "93.184.215.14"

// world is a target whose only host is a server of the test's, on loopback.
type world struct {
	server string
	// addresses overrides public as the answer for a name.
	addresses map[string][]string
	// before may fail or delay a dial.
	before func(context.Context, netip.AddrPort) error
	// ask stands for the person.
	ask func(context.Context, approval.Question) bool

	mu    sync.Mutex
	calls []string
}

func (w *world) note(call string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls = append(w.calls, call)
}

func (w *world) Resolve(_ context.Context, name string) (found []netip.Addr, err error) {
	w.note(name)
	texts, ok := w.addresses[name]
	if !ok {
		texts = []string{public}
	} else if texts == nil {
		return nil, errors.New("no such host")
	}
	for _, text := range texts {
		found = append(found, netip.MustParseAddr(text))
	}
	return found, nil
}

func (w *world) Dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	w.note(address.Addr().String())
	if w.before != nil {
		if err := w.before(ctx, address); err != nil {
			return nil, err
		}
	}
	return net.Dial("tcp", w.server)
}

// session is a running door. In the text given to its methods, PORT stands for
// a port that is free on loopback.
type session struct {
	testing.TB
	*doortest.Node
	world      *world
	port       string
	dns, proxy string
	listening  []string
}

// open takes sites, "ask", and pins written as HOST=ADDRESS.
func open(t testing.TB, w *world, grants ...string) *session {
	t.Helper()
	first := listen(t, "127.0.0.1:0")
	s := &session{TB: t, world: w, listening: []string{"127.0.0.1"}}
	_, s.port, _ = net.SplitHostPort(first.Addr().String())
	var rows []policy.Row
	for _, grant := range grants {
		if host, address, pin := strings.Cut(grant, "="); pin {
			rows = append(rows, policy.Row{Resource: host, Op: netsite.OpResolve, Where: &policy.Where{Address: address}})
		} else if grant == "ask" {
			rows = append(rows, policy.Row{Resource: netsite.AskAnywhere, Op: netsite.OpAsk})
		} else if strings.HasPrefix(grant, "*:") {
			rows = append(rows, policy.Row{Resource: s.expand(grant), Op: netsite.OpTCP})
		} else {
			rows = append(rows, must(netsite.Parse(s.expand(grant))).Row())
		}
	}
	s.Node = doortest.Start(t, netdoor.New("sharness.net.test", policy.Twin, []byte("{}"), w), doortest.Options{Rows: rows, Ask: w.ask})
	s.give(policy.FaceSites, first)
	packets := must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	s.dns, s.proxy = packets.LocalAddr().String(), s.Listen(policy.FaceProxy)
	s.give(policy.FaceDNS, packets)
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func listen(t testing.TB, address string) *net.TCPListener {
	listener := must(net.Listen("tcp", address))
	t.Cleanup(func() { listener.Close() })
	return listener.(*net.TCPListener)
}

// serve runs handle on each connection to a new server, and returns a world that leads there.
func serve(t testing.TB, handle func(*net.TCPConn)) *world {
	listener := listen(t, "127.0.0.1:0")
	go func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return &world{server: listener.Addr().String()}
}

func echo(conn *net.TCPConn) { _, _ = io.Copy(conn, conn) }

func (s *session) expand(text string) string { return strings.ReplaceAll(text, "PORT", s.port) }

func (s *session) give(face policy.Face, socket interface {
	io.Closer
	File() (*os.File, error)
}) {
	s.Helper()
	defer socket.Close()
	file := must(socket.File())
	defer file.Close()
	if err := s.Link.Give(face, file); err != nil {
		s.Fatal(err)
	}
}

func (s *session) lookup(name string) ([]string, error) {
	resolver := net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return net.Dial("udp", s.dns) }}
	return resolver.LookupHost(s.Context(), name+".")
}

// address does what the sandbox does for a program: it finds a host's address,
// and has the door listen there.
func (s *session) address(host string) string {
	s.Helper()
	if net.ParseIP(host) == nil {
		host = must(s.lookup(host))[0]
	}
	address := net.JoinHostPort(host, s.port)
	if !slices.Contains(s.listening, host) {
		s.listening = append(s.listening, host)
		s.give(policy.FaceSites, listen(s, address))
	}
	return address
}

// client is the app's end of a connection.
type client struct {
	s *session
	*net.TCPConn
	in *bufio.Reader
}

func (s *session) dial(address string) client {
	s.Helper()
	conn := must(net.Dial("tcp", address)).(*net.TCPConn)
	s.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(hung))
	return client{s, conn, bufio.NewReader(conn)}
}

func (s *session) site(host string) client { return s.dial(s.address(host)) }

func (s *session) tunnel(host string) client {
	s.Helper()
	c := s.dial(s.proxy).send("CONNECT " + net.JoinHostPort(host, "PORT") + " HTTP/1.1\r\n\r\n")
	c.expect("HTTP/1.1 200 OK\r\n\r\n")
	return c
}

// eachFace runs a test over the two ways to open a stream to a site.
func eachFace(t *testing.T, test func(t *testing.T, connect func(*session, string) client)) {
	t.Run("sites", func(t *testing.T) { test(t, (*session).site) })
	t.Run("CONNECT", func(t *testing.T) { test(t, (*session).tunnel) })
}

func (c client) send(text string) client {
	c.s.Helper()
	if _, err := io.WriteString(c, c.s.expand(text)); err != nil {
		c.s.Fatal(err)
	}
	return c
}

func (c client) expect(want string) {
	c.s.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(c.in, got); err != nil || string(got) != want {
		c.s.Fatalf("read %q, %v; want %q", got[:n], err, want)
	}
}

// expectEnd takes nil for a clean end.
func (c client) expectEnd(want error) {
	c.s.Helper()
	if rest, err := io.ReadAll(c.in); len(rest) > 0 || !errors.Is(err, want) {
		c.s.Fatalf("read %q, %v; want only %v", rest, err, want)
	}
}

func (c client) expectResponse(status int, inBody string) *http.Response {
	c.s.Helper()
	response, err := http.ReadResponse(c.in, nil)
	if err != nil {
		c.s.Fatal(err)
	}
	body, err := io.ReadAll(response.Body)
	inBody = c.s.expand(inBody)
	if err != nil || response.StatusCode != status || !strings.Contains(string(body), inBody) {
		c.s.Fatalf("got %d %q, %v; want %d with %q", response.StatusCode, body, err, status, inBody)
	}
	return response
}

// expectAudit stops the door. Each line is status, op, resource and hint.
func (s *session) expectAudit(want ...string) {
	s.Helper()
	var got []string
	for _, e := range s.Stop() {
		got = append(got, strings.TrimSpace(fmt.Sprintln(e.Status, e.Op, e.Resource, e.Hint)))
		if e.Subject != policy.RoleApp || e.Allowed != (e.Status == 200 || e.Status == 502) || (e.Reason == "") != (e.Status == 200) {
			s.Errorf("odd entry %+v", e)
		}
	}
	if got, want := strings.Join(got, "\n"), s.expand(strings.Join(want, "\n")); got != want {
		s.Errorf("the audit log is\n%s\nwant\n%s", got, want)
	}
}

// expectCalls compares the names resolved and the addresses dialled.
func (s *session) expectCalls(want ...string) {
	s.Helper()
	s.world.mu.Lock()
	defer s.world.mu.Unlock()
	if !slices.Equal(s.world.calls, want) {
		s.Errorf("the target was asked for %q, want %q", s.world.calls, want)
	}
}
