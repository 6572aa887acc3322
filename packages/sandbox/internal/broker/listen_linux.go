package broker

import (
	"errors"
	"net/netip"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Listen opens a listener of the document. A Unix socket is made in the session folder.
func Listen(l policy.Listener, session string) (int, error) {
	if l.Network == "unix" {
		return listenAt(unix.SOCK_STREAM, unixAddress(path.Join(session, l.Address)+"\x00"))
	}
	kind := unix.SOCK_STREAM
	if l.Network == "udp" {
		kind = unix.SOCK_DGRAM
	}
	at, err := parseListener(l.Address)
	if err != nil {
		return -1, err
	} else if at.Addr().Is4() {
		return listenAt(kind, internetAddress(unix.AF_INET, at))
	}
	fd, err := listenAt(kind, internetAddress(unix.AF_INET6, at))
	if !at.Addr().IsValid() && errors.Is(err, unix.EAFNOSUPPORT) { // a kernel without IPv6
		return listenAt(kind, internetAddress(unix.AF_INET, at))
	}
	return fd, err
}

// parseListener returns no address for a listener on all, and no port either for one on any.
func parseListener(address string) (netip.AddrPort, error) {
	if address == policy.AnyPort {
		return netip.AddrPort{}, nil
	} else if !strings.HasPrefix(address, ":") {
		return netip.ParseAddrPort(address)
	}
	at, err := netip.ParseAddrPort("[::]" + address)
	return netip.AddrPortFrom(netip.Addr{}, at.Port()), err
}

func listenAt(kind int, a address) (int, error) {
	fd, err := unix.Socket(a.family(), kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	// Loopback loses nothing, so a host's default that paces, as BBR does, only costs timers. It fails on all but TCP.
	_ = unix.SetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno")
	err = a.call(unix.SYS_BIND, fd)
	if err == nil && kind != unix.SOCK_DGRAM {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	if err != nil {
		unix.Close(fd)
		return -1, err
	}
	return fd, nil
}
