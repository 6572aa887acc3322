package broker

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
)

const maxAddress = 128 // sizeof(struct sockaddr_storage)

// address is a struct sockaddr, in this process's own memory.
type address []byte

func readAddress(c *notify.Call, at uint64, size int) (address, error) {
	if size < 2 || size > maxAddress {
		return nil, unix.EINVAL
	}
	return c.Read(at, size)
}

func (a address) family() int { return int(binary.NativeEndian.Uint16(a)) }

// internet returns an address of either family, IPv4 in its short form.
func (a address) internet() (netip.AddrPort, error) {
	const sizeofRFC2133 = 24 // sockaddr_in6 without its scope, which the kernel still takes
	var addr netip.Addr
	switch {
	case a.family() == unix.AF_INET && len(a) >= unix.SizeofSockaddrInet4:
		addr = netip.AddrFrom4([4]byte(a[4:]))
	case a.family() == unix.AF_INET6 && len(a) >= sizeofRFC2133:
		addr = netip.AddrFrom16([16]byte(a[8:])).Unmap()
	default:
		return netip.AddrPort{}, unix.EAFNOSUPPORT
	}
	return netip.AddrPortFrom(addr, binary.BigEndian.Uint16(a[2:])), nil
}

// internetAddress writes an address as a socket of this family takes it. For
// AF_INET it must be IPv4.
func internetAddress(family int, at netip.AddrPort) address {
	a := binary.BigEndian.AppendUint16(binary.NativeEndian.AppendUint16(nil, uint16(family)), at.Port())
	long := at.Addr().As16()
	if family == unix.AF_INET {
		return append(append(a, long[12:]...), make([]byte, 8)...)
	}
	return append(append(append(a, 0, 0, 0, 0), long[:]...), 0, 0, 0, 0)
}

// unixName returns a Unix socket's path, or its abstract name.
func (a address) unixName() (name string, abstract bool, err error) {
	switch {
	case a.family() != unix.AF_UNIX || len(a) > unix.SizeofSockaddrUnix:
		return "", false, unix.EINVAL
	case len(a) == 2:
		return "", true, nil
	case a[2] == 0:
		return string(a[3:]), true, nil
	}
	path, _, _ := bytes.Cut(a[2:], []byte{0})
	return string(path), false, nil
}

func unixAddress(name string) address {
	return append(binary.NativeEndian.AppendUint16(nil, unix.AF_UNIX), name...)
}

// call makes a bind or a connect.
func (a address) call(number uintptr, fd int) error {
	for {
		switch _, _, errno := unix.Syscall(number, uintptr(fd), uintptr(unsafe.Pointer(&a[0])), uintptr(len(a))); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}

// store gives the caller the address, as far as there is room, and its whole size.
func (a address) store(c *notify.Call, at, sizeAt uint64) error {
	room, err := c.Read(sizeAt, 4)
	if err == nil {
		err = c.Write(at, a[:min(uint32(len(a)), binary.NativeEndian.Uint32(room))])
	}
	if err != nil {
		return err
	}
	return c.Write(sizeAt, binary.NativeEndian.AppendUint32(nil, uint32(len(a))))
}

func endpoint(sa unix.Sockaddr) netip.AddrPort {
	switch sa := sa.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(sa.Addr), uint16(sa.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(sa.Addr).Unmap(), uint16(sa.Port))
	}
	return netip.AddrPort{}
}

func localEnd(fd int) netip.AddrPort {
	sa, _ := unix.Getsockname(fd) // without it, an address that matches nothing
	return endpoint(sa)
}
