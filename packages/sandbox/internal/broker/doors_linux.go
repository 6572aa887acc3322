package broker

import (
	"errors"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	dnsPort = 53
	// spliceTimeout is generous: a connection on loopback is made at once.
	spliceTimeout = 20 * time.Second
)

// door stands for one TCP listener of the document. It has no port on the host,
// so no other process can use it.
type door struct {
	face policy.Face
	// at has no address if the listener is on all, and no port either if it is on any.
	at      netip.AddrPort
	channel int
}

// AddDoor returns the far end of a SOCK_SEQPACKET socket. Each message on it is
// the address that the app connected to, as text, with the connection.
func (b *Broker) AddDoor(l policy.Listener) (int, error) {
	at, err := parseListener(l.Address)
	if err != nil {
		return -1, err
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	b.doors = append(b.doors, door{face: l.Face, at: at, channel: ends[0]})
	return ends[1], nil
}

func (b *Broker) doorAt(to netip.AddrPort) *door {
	for i, d := range b.doors {
		if d.at == to || d.at.Port() == to.Port() && to.Port() != 0 && !d.at.Addr().IsValid() {
			return &b.doors[i]
		}
	}
	return nil
}

// anyPort returns the door that takes a connection which no other does.
func (b *Broker) anyPort(to netip.AddrPort) *door {
	if !isResolvedAddress(to.Addr()) {
		return nil
	}
	return b.doorAt(netip.AddrPort{})
}

func (b *Broker) resolver() *door {
	for i, d := range b.doors {
		if d.face == policy.FaceDNS {
			return &b.doors[i]
		}
	}
	return nil
}

// handOver gives the door a connection, and closes it here.
func (d *door) handOver(conn int, to netip.AddrPort) error {
	defer unix.Close(conn)
	return d.send(conn, to)
}

func (d *door) send(conn int, to netip.AddrPort) error {
	for {
		switch err := unix.Sendmsg(d.channel, []byte(to.String()), unix.UnixRights(conn), nil, unix.MSG_NOSIGNAL); {
		case err == nil:
			return nil
		case !errors.Is(err, unix.EINTR):
			return unix.ECONNREFUSED // the door has stopped
		}
	}
}

// splicer makes the other end of an app's TCP socket. Anyone can connect to its
// listener, but every connection except the one in hand is closed unread.
type splicer struct {
	mu       sync.Mutex
	listener int
	at       netip.AddrPort
}

func (p *splicer) join(s *socket, d *door, to netip.AddrPort) error {
	// Both fail only where they do not apply. Fast Open would put the handshake off.
	_ = unix.SetsockoptInt(s.fd, unix.SOL_IPV6, unix.IPV6_V6ONLY, 0)
	_ = unix.SetsockoptInt(s.fd, unix.SOL_TCP, unix.TCP_FASTOPEN_CONNECT, 0)
	conn, err := p.pair(s)
	if err != nil {
		return err
	}
	return d.handOver(conn, to)
}

func (p *splicer) pair(s *socket) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.open(); err != nil {
		return -1, err
	}
	p.accept(netip.AddrPort{}) // makes room in the backlog
	if err := internetAddress(s.family, p.at).call(unix.SYS_CONNECT, s.fd); err != nil && !errors.Is(err, unix.EINPROGRESS) {
		return -1, err
	}
	for deadline := time.Now().Add(spliceTimeout); time.Now().Before(deadline); {
		if conn := p.accept(localEnd(s.fd)); conn >= 0 {
			return conn, nil
		}
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(p.listener), Events: unix.POLLIN}}, 100)
	}
	return -1, unix.ETIMEDOUT
}

// accept returns the waiting connection from one peer, or -1.
func (p *splicer) accept(from netip.AddrPort) int {
	for {
		conn, peer, err := unix.Accept4(p.listener, unix.SOCK_CLOEXEC)
		if err != nil {
			return -1
		} else if endpoint(peer) == from {
			return conn
		}
		unix.Close(conn)
	}
}

func (p *splicer) open() error {
	if p.at.IsValid() {
		return nil
	}
	fd, err := listenAt(unix.SOCK_STREAM|unix.SOCK_NONBLOCK, internetAddress(unix.AF_INET, netip.AddrPortFrom(localhost, 0)))
	if err != nil {
		return err
	}
	p.listener, p.at = fd, localEnd(fd)
	return nil
}
