package netdoor

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// rig is a door on in-memory connections, for tests on synctest's clock. It is
// its own target, whose servers echo.
type rig struct {
	*testing.T
	*gate
	ctx       context.Context
	stop      func()
	auditDown bool

	mu       sync.Mutex
	statuses []int
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t}
	r.ctx, r.stop = context.WithCancel(t.Context())
	rows := []policy.Row{
		{Resource: "tls.test:1", Op: netsite.OpTLS}, {Resource: "tcp.test:1", Op: netsite.OpTCP}, {Resource: "silent.test:1", Op: netsite.OpTCP},
	}
	var err error
	if r.gate, err = newGate(door.Setup{Policy: wire.DoorPolicy{Rows: rows}, Audit: r.record}, r); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *rig) record(e audit.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.statuses = append(r.statuses, e.Status)
	if r.auditDown {
		r.stop() // as the kit does
	}
}

func (*rig) Resolve(ctx context.Context, name string) ([]netip.Addr, error) {
	if name == "silent.test" {
		<-ctx.Done()
	}
	return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, ctx.Err()
}

func (*rig) Dial(context.Context, netip.AddrPort) (net.Conn, error) {
	ours, theirs := net.Pipe()
	go func() { _, _ = io.Copy(theirs, theirs) }()
	return ours, nil
}

// connect sends text to the proxy face. What comes back is ready once the door has closed.
func (r *rig) connect(text string) (conn net.Conn, answer <-chan string) {
	conn, theirs := net.Pipe()
	heard := make(chan string, 1)
	go func() { _ = r.face((*clientConn).proxy)(r.ctx, door.Socket{Conn: theirs}) }()
	go func() {
		all, _ := io.ReadAll(conn)
		heard <- string(all)
	}()
	if _, err := io.WriteString(conn, text); err != nil && !errors.Is(err, io.ErrClosedPipe) {
		r.Fatal(err)
	}
	synctest.Wait()
	return conn, heard
}

func (r *rig) expect(statuses ...int) {
	r.Helper()
	synctest.Wait()
	if !slices.Equal(r.statuses, statuses) {
		r.Errorf("the audit log has %v, want %v", r.statuses, statuses)
	}
}

func connectTo(host string) string { return "CONNECT " + host + ":1 HTTP/1.1\r\n\r\n" }

func TestHeaderTimeout(t *testing.T) {
	for _, tt := range []struct {
		name, sent string
		want       []int
	}{
		{"nothing", "", nil},
		{"half a head", "CONNECT tls.test:1 HTTP/1.1\r\n", []int{408}},
		{"no hello", connectTo("tls.test"), []int{408}},
		{"half a hello", connectTo("tls.test") + "\x16\x03\x01\x01\x00\x01", []int{408}},
		{"half a head to a TCP site", connectTo("tcp.test") + "GET / HTTP/1.1\r\n", []int{200, 408}},
		{"a resolver that never answers", connectTo("silent.test"), []int{502}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, start := newRig(t), time.Now()
				_, answer := r.connect(tt.sent)
				<-answer
				if time.Since(start) != 30*time.Second {
					t.Errorf("closed after %v", time.Since(start))
				}
				r.expect(tt.want...)
			})
		})
	}
}

func TestAnAdmittedConnectionMayIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, answer := newRig(t).connect(connectTo("tcp.test"))
		for range 2 {
			time.Sleep(72 * time.Hour)
			_, _ = io.WriteString(conn, "\x00")
		}
		synctest.Wait()
		conn.Close()
		if got := <-answer; !strings.HasSuffix(got, "\r\n\x00\x00") {
			t.Errorf("got %q", got)
		}
	})
}

func TestSizeOfAHello(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		const start, oneByte = "\x16\x03\x01\x00\x04\x01\x00\xff\xff", "\x16\x03\x01\x00\x01\x00"
		r.connect(connectTo("tls.test") + start + strings.Repeat(oneByte, 64<<10/len(oneByte)))
		r.expect(431)
	})
}

func TestConnectionLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		for range maxConnections - 1 {
			r.open <- struct{}{}
		}
		last, _ := r.connect(connectTo("tcp.test"))
		r.connect(connectTo("tcp.test"))
		r.expect(200, 503)
		last.Close()
		synctest.Wait()
		r.connect(connectTo("tcp.test"))
		r.expect(200, 503, 200)
	})
}

func TestNothingFlowsWithoutItsAuditLine(t *testing.T) {
	for _, down := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t)
			r.auditDown = down
			conn, answer := r.connect(connectTo("tcp.test") + "\x00")
			conn.Close()
			if echoed := strings.HasSuffix(<-answer, "\x00"); echoed == down {
				t.Errorf("with the log down %v, echoed %v", down, echoed)
			}
		})
	}
}

func TestSixteenAddressesAreTried(t *testing.T) {
	var addresses []netip.Addr
	for i := range byte(17) {
		addresses = append(addresses, netip.AddrFrom4([4]byte{127, 0, 0, i + 1}))
		if got := alternate(addresses); !slices.Equal(got, addresses[:min(len(addresses), 16)]) {
			t.Errorf("of %d: %v", len(addresses), got)
		}
	}
}
