package stage

import (
	"errors"
	"fmt"
	"net/netip"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// SendListeners hands the owner each listener. They exist before the command
// does, so its first connection waits and is never refused.
func SendListeners(owner *wire.Conn, s *spec.Spec, open func(policy.Listener) (int, error)) error {
	for _, l := range s.Network.Listeners {
		fd, err := open(l)
		if err != nil {
			return fmt.Errorf("listen on %s %s for %s: %w", l.Network, l.Address, l.Door, err)
		}
		err = owner.Send(wire.Message{Kind: wire.Listener}, fd)
		unix.Close(fd)
		if err != nil {
			return err
		}
	}
	return nil
}

// Listen opens a listener of the document. A Unix socket is made in the session folder.
func Listen(l policy.Listener, session string) (int, error) {
	if l.Network == "unix" {
		return bound(unix.AF_UNIX, unix.SOCK_STREAM, &unix.SockaddrUnix{Name: path.Join(session, l.Address)})
	}
	kind := unix.SOCK_STREAM
	if l.Network == "udp" {
		kind = unix.SOCK_DGRAM
	}
	address := l.Address
	everywhere := strings.HasPrefix(address, ":")
	if everywhere {
		address = "[::]" + address
	}
	at, err := netip.ParseAddrPort(address)
	if err != nil {
		return -1, err
	}
	if at.Addr().Is4() {
		return bound(unix.AF_INET, kind, &unix.SockaddrInet4{Addr: at.Addr().As4(), Port: int(at.Port())})
	}
	fd, err := bound(unix.AF_INET6, kind, &unix.SockaddrInet6{Addr: at.Addr().As16(), Port: int(at.Port())})
	if everywhere && errors.Is(err, unix.EAFNOSUPPORT) { // a kernel without IPv6
		return bound(unix.AF_INET, kind, &unix.SockaddrInet4{Port: int(at.Port())})
	}
	return fd, err
}

func bound(family, kind int, address unix.Sockaddr) (int, error) {
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	if family != unix.AF_UNIX && kind == unix.SOCK_STREAM {
		// Loopback loses nothing, so a host's default that paces, as BBR does, only costs timers.
		_ = unix.SetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno")
	}
	if err = unix.Bind(fd, address); err == nil && kind == unix.SOCK_STREAM {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	if err != nil {
		unix.Close(fd)
		return -1, err
	}
	return fd, nil
}
