package broker

import (
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

const (
	socketFlags   = unix.SOCK_NONBLOCK | unix.SOCK_CLOEXEC
	loopbackIndex = 1 // in every network namespace
)

func (b *Broker) socket(c *notify.Call) (_ int, err error) {
	s, protocol := &socket{family: c.Int(0), kind: c.Int(1) &^ socketFlags}, c.Int(2)
	flags := c.Int(1)&socketFlags | unix.SOCK_CLOEXEC
	internet := s.family == unix.AF_INET || s.family == unix.AF_INET6
	tcp := internet && s.kind == unix.SOCK_STREAM && (protocol == 0 || protocol == unix.IPPROTO_TCP)
	udp := internet && s.kind == unix.SOCK_DGRAM && (protocol == 0 || protocol == unix.IPPROTO_UDP)
	switch {
	case udp && b.private():
		s.fd, s.fakeUDP, err = b.newFakeUDP(flags)
	case s.family == unix.AF_UNIX:
		s.kind = b.unixKind(s.kind)
		fallthrough
	case tcp, udp, s.family == unix.AF_NETLINK && protocol == unix.NETLINK_ROUTE:
		s.fd, err = unix.Socket(s.family, s.kind|flags, protocol)
	case internet:
		err = unix.EPROTONOSUPPORT
	default:
		err = unix.EAFNOSUPPORT
	}
	if err != nil {
		return 0, err
	}
	if tcp && b.private() {
		// Whatever its addresses and options come to be, it talks on loopback alone.
		// Undoing this needs CAP_NET_RAW.
		if err := unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX, loopbackIndex); err != nil {
			unix.Close(s.fd)
			return 0, err
		}
	}
	return b.sockets.give(c, s, c.Int(1)&unix.SOCK_CLOEXEC != 0)
}

// unixKind replaces datagrams, which sendmsg can address to any of the host's
// sockets, by sequenced packets, unless Landlock holds that.
func (b *Broker) unixKind(kind int) int {
	if (kind == unix.SOCK_DGRAM || kind == unix.SOCK_RAW) && b.spec.ABI < spec.ABISockets {
		return unix.SOCK_SEQPACKET
	}
	return kind
}

func (b *Broker) socketpair(c *notify.Call) (int, error) {
	if c.Int(0) != unix.AF_UNIX {
		return 0, unix.EOPNOTSUPP
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, b.unixKind(c.Int(1)&^socketFlags)|c.Int(1)&socketFlags|unix.SOCK_CLOEXEC, c.Int(2))
	if err != nil {
		return 0, err
	}
	var numbers []byte
	for _, end := range ends {
		defer unix.Close(end)
		number, failure := c.Give(end, c.Int(1)&unix.SOCK_CLOEXEC != 0)
		numbers, err = binary.NativeEndian.AppendUint32(numbers, uint32(number)), errors.Join(err, failure)
	}
	if err != nil {
		return 0, err
	}
	return 0, c.Write(c.Arg(3), numbers)
}

// withAddress runs act on the socket and the address of a bind or a connect. A
// socket that is no longer held is connected or listening, and gets settled.
func (b *Broker) withAddress(c *notify.Call, settled error, act func(*socket, address) error) (int, error) {
	s, err := b.sockets.borrow(c)
	if err != nil {
		return 0, err
	} else if s == nil {
		return 0, settled
	}
	defer unix.Close(s.fd)
	a, err := readAddress(c, c.Arg(1), c.Int(2))
	if err != nil {
		return 0, err
	}
	return 0, act(s, a)
}

func (b *Broker) bind(c *notify.Call) (int, error) {
	return b.withAddress(c, unix.EINVAL, func(s *socket, a address) error {
		switch s.family {
		case unix.AF_UNIX:
			return b.bindUnix(c, s, a)
		case unix.AF_NETLINK:
			return a.call(unix.SYS_BIND, s.fd)
		}
		err := b.bindInternet(s, a)
		if errors.Is(err, unix.EADDRINUSE) { // perhaps by a socket that only the table keeps open
			b.sockets.sweep()
			err = b.bindInternet(s, a)
		}
		return err
	})
}

func (b *Broker) connect(c *notify.Call) (int, error) {
	return b.withAddress(c, unix.EISCONN, func(s *socket, a address) (err error) {
		switch {
		case s.family == unix.AF_UNIX:
			err = b.connectUnix(c, s, a)
		case s.fakeUDP != nil:
			err = b.setDestination(s.fakeUDP, a)
		case s.family == unix.AF_NETLINK, s.kind == unix.SOCK_DGRAM:
			err = a.call(unix.SYS_CONNECT, s.fd)
		default:
			err = b.connectTCP(s, a)
		}
		if s.kind != unix.SOCK_DGRAM && (err == nil || errors.Is(err, unix.EINPROGRESS)) {
			b.sockets.release(s.inode)
		}
		return err
	})
}

func (b *Broker) listen(c *notify.Call) (int, error) {
	s, err := b.sockets.borrow(c)
	if s == nil { // listening already, so only the backlog would change
		return 0, err
	}
	defer unix.Close(s.fd)
	switch {
	case s.family == unix.AF_UNIX:
		err = unix.Listen(s.fd, c.Int(1))
	case s.kind != unix.SOCK_STREAM:
		err = unix.EOPNOTSUPP
	case b.private():
		err = b.servers.listen(s, c.Int(1))
	default:
		err = b.listenOnHost(s, c.Int(1))
	}
	if err == nil {
		b.sockets.release(s.inode)
	}
	return 0, err
}
