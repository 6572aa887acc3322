package broker

import (
	"encoding/binary"
	"net/netip"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
)

// forFakeUDP makes such a socket look like UDP to a resolver, which checks where an
// answer came from. On any other socket these calls reach nothing new, so they
// proceed, and it does not matter if the descriptor is swapped first.
func (b *Broker) forFakeUDP(act func(*notify.Call, *socket) (int, error)) notify.Handler {
	return func(c *notify.Call) (int, error) {
		if b.sockets.fakeUDPs.Load() == 0 {
			return 0, notify.Proceed
		}
		s, _ := b.sockets.borrow(c) // the kernel has the same error
		if s == nil {
			return 0, notify.Proceed
		}
		defer unix.Close(s.fd)
		if s.fakeUDP == nil {
			return 0, notify.Proceed
		}
		return act(c, s)
	}
}

// setsockopt takes options of IP, none of which means anything here.
func setsockopt(*notify.Call, *socket) (int, error) { return 0, nil }

func getsockname(c *notify.Call, s *socket) (int, error) {
	return 0, internetAddress(s.family, netip.AddrPortFrom(localhost, 0)).store(c, c.Arg(1), c.Arg(2))
}

func (b *Broker) sendto(c *notify.Call, s *socket) (int, error) {
	to, err := readAddress(c, c.Arg(4), c.Int(5))
	if err == nil {
		err = b.setDestination(s.fakeUDP, to)
	}
	if err != nil {
		return 0, err
	} else if c.Arg(2) > maxDatagram {
		return 0, unix.EMSGSIZE
	}
	question, err := c.Read(c.Arg(1), int(c.Arg(2)))
	if err != nil {
		return 0, err
	}
	return len(question), unix.Send(s.fd, question, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL)
}

// receive puts the next answer in the caller's buffer, and returns its sender.
func receive(c *notify.Call, s *socket, buffer, room uint64, flags int) (int, address, error) {
	answer := make([]byte, min(room, maxDatagram))
	n, _, err := unix.Recvfrom(s.fd, answer, flags&(unix.MSG_DONTWAIT|unix.MSG_PEEK))
	if err != nil {
		return 0, nil, err
	}
	var from address
	if server := s.fakeUDP.server.Load(); server != nil {
		from = *server
	}
	return n, from, c.Write(buffer, answer[:n])
}

func recvfrom(c *notify.Call, s *socket) (int, error) {
	n, from, err := receive(c, s, c.Arg(1), c.Arg(2), c.Int(3))
	if err != nil {
		return 0, err
	}
	return n, from.store(c, c.Arg(4), c.Arg(5))
}

// recvmsg fills only the first buffer, which is all that a resolver passes.
func recvmsg(c *notify.Call, s *socket) (int, error) {
	var m unix.Msghdr // for its layout
	order, at := binary.NativeEndian, c.Arg(1)
	header, err := c.Read(at, unix.SizeofMsghdr)
	if err != nil {
		return 0, err
	}
	vector, err := c.Read(order.Uint64(header[unsafe.Offsetof(m.Iov):]), unix.SizeofIovec)
	if err != nil {
		return 0, err
	}
	n, from, err := receive(c, s, order.Uint64(vector), order.Uint64(vector[8:]), c.Int(2))
	if name := order.Uint64(header); err == nil && name != 0 {
		err = from.store(c, name, at+uint64(unsafe.Offsetof(m.Namelen)))
	}
	if err != nil {
		return 0, err
	}
	const controlSizeAndFlags = 8 + 4
	return n, c.Write(at+uint64(unsafe.Offsetof(m.Controllen)), make([]byte, controlSizeAndFlags))
}
