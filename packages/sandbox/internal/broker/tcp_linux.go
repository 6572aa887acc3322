package broker

import (
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

var localhost = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// destination reads an address that a socket is to be bound or connected to.
func destination(s *socket, a address) (netip.AddrPort, error) {
	if a.family() != s.family {
		return netip.AddrPort{}, unix.EAFNOSUPPORT
	}
	return a.internet()
}

func (b *Broker) bindInternet(s *socket, a address) error {
	at, err := destination(s, a)
	switch {
	case err != nil:
		return err
	case s.fakeUDP != nil && at.Port() == 0: // as a resolver does before it asks
		return nil
	case s.fakeUDP != nil, b.spec.Network.Kind == policy.NetnsPorts && s.kind == unix.SOCK_STREAM:
		return unix.EACCES
	case !b.private():
	case !at.Addr().IsLoopback() && !at.Addr().IsUnspecified():
		return unix.EADDRNOTAVAIL
	case b.doorAt(at) != nil:
		return unix.EADDRINUSE
	case at.Addr() == netip.IPv4Unspecified(): // "::" has no loopback form for both families, and SO_BINDTOIFINDEX holds it
		a = internetAddress(s.family, netip.AddrPortFrom(localhost, at.Port()))
	}
	return a.call(unix.SYS_BIND, s.fd)
}

func (b *Broker) connectTCP(s *socket, a address) error {
	to, err := destination(s, a)
	switch network := b.spec.Network; {
	case err != nil:
		return err
	case network.Kind == policy.NetnsPorts && !slices.Contains(network.ConnectTCP, int(to.Port())):
		return unix.EACCES
	case !b.private():
		return a.call(unix.SYS_CONNECT, s.fd)
	}
	if to.Addr() == netip.IPv4Unspecified() {
		to = netip.AddrPortFrom(localhost, to.Port())
	} else if to.Addr() == netip.IPv6Unspecified() {
		to = netip.AddrPortFrom(netip.IPv6Loopback(), to.Port())
	}
	isSite := slices.ContainsFunc(b.spec.Network.Addresses, func(text string) bool { return netip.MustParseAddr(text) == to.Addr() })
	switch door := b.doorAt(to); {
	case to.Port() == dnsPort && b.resolver() != nil: // whichever server the host's settings name
		return b.splicer.join(s, b.resolver(), to)
	case !to.Addr().IsLoopback() && !isSite:
		return unix.ENETUNREACH
	case door != nil:
		return b.splicer.join(s, door, to)
	case b.anyPort(to) != nil && !b.servers.own(to.Port()):
		return b.splicer.join(s, b.anyPort(to), to)
	case !to.Addr().IsLoopback() || !b.servers.own(to.Port()):
		return unix.ECONNREFUSED
	}
	return a.call(unix.SYS_CONNECT, s.fd)
}

// listenOnHost refuses a server to an app whose rows only connect.
func (b *Broker) listenOnHost(s *socket, backlog int) error {
	if b.spec.Network.Kind == policy.NetnsPorts {
		return unix.EACCES
	}
	return unix.Listen(s.fd, backlog)
}
