package broker

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
)

const (
	// maxPending bounds the listeners that are open at once. Past it a connection is refused.
	maxPending = 256
	// pendingTimeout ends a listener whose connection never comes.
	pendingTimeout = 30 * time.Second
)

// isResolvedAddress reports whether an address is one that the stub resolver gives out.
func isResolvedAddress(addr netip.Addr) bool {
	return addr.Is4() && addr.IsLoopback() && addr.As4()[1] > 0
}

// AnyPort serves the listener of that name in a network namespace. It sees each
// connect first, and listens on that very address until the connection has come.
type AnyPort struct {
	door door

	mu   sync.Mutex
	open map[netip.AddrPort]*pendingListener
}

type pendingListener struct {
	listener *net.TCPListener
	expected int
}

// NewAnyPort also returns the far end of a socket like that of [Broker.AddDoor].
func NewAnyPort() (*AnyPort, int, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	return &AnyPort{door: door{channel: ends[0]}, open: map[netip.AddrPort]*pendingListener{}}, ends[1], err
}

// Connect holds no rule: whatever the caller's memory says by then, the kernel
// connects it within its own namespace.
func (p *AnyPort) Connect(c *notify.Call) (int, error) {
	if to, _ := Destination(c); isResolvedAddress(to.Addr()) && to.Port() != 0 {
		p.expect(to)
	}
	return 0, notify.Unjudged
}

// Destination returns the TCP address, or else the Unix socket's path, that a connect names.
func Destination(c *notify.Call) (to netip.AddrPort, path string) {
	a, err := readAddress(c, c.Arg(1), c.Int(2))
	if err != nil {
		return to, ""
	} else if name, abstract, err := a.unixName(); err == nil && !abstract {
		return to, name
	}
	var protocol [16]byte
	n, err := unix.Getxattr(fmt.Sprintf("/proc/%d/fd/%d", c.Thread(), c.Int(0)), "system.sockprotoname", protocol[:])
	if err == nil && bytes.HasPrefix(protocol[:n], []byte("TCP")) {
		to, _ = a.internet() // zero for any other family
	}
	return to, ""
}

func (p *AnyPort) expect(to netip.AddrPort) {
	p.mu.Lock()
	defer p.mu.Unlock()
	a := p.open[to]
	if a == nil {
		if len(p.open) >= maxPending {
			return
		}
		var config net.ListenConfig
		config.SetMultipathTCP(false)
		listener, err := config.Listen(context.Background(), "tcp4", to.String())
		if err != nil { // the door has that port already, or a server of the app's
			return
		}
		a = &pendingListener{listener: listener.(*net.TCPListener)}
		p.open[to] = a
		go p.serve(to, a)
	}
	a.expected++
	_ = a.listener.SetDeadline(time.Now().Add(pendingTimeout)) // it is open
}

// serve leaves the port to the app's own servers as soon as it can.
func (p *AnyPort) serve(to netip.AddrPort, a *pendingListener) {
	for more := true; more; {
		conn, err := a.listener.AcceptTCP()
		p.mu.Lock()
		a.expected--
		more = err == nil && a.expected > 0
		if !more {
			a.listener.Close()
			delete(p.open, to)
		}
		p.mu.Unlock()
		if err == nil {
			p.handOver(conn, to)
		}
	}
}

func (p *AnyPort) handOver(conn *net.TCPConn, to netip.AddrPort) {
	defer conn.Close()
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = p.door.send(int(fd), to) }) // or the app sees it closed
	}
}
