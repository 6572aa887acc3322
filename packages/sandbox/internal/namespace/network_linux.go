package namespace

import (
	"encoding/binary"
	"fmt"
	"net/netip"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// setUpNetwork gives the sandbox its host name and its addresses.
func setUpNetwork(s *spec.Spec) error {
	if err := unix.Sethostname([]byte(policy.Hostname)); err != nil {
		return refused("the sandbox cannot be named", err)
	}
	if s.Network.Kind != policy.NetnsPrivate {
		return nil
	}
	return setUpLoopback(s.Network.Addresses)
}

const loopbackIndex = 1 // in every network namespace

func setUpLoopback(addresses []string) error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return fmt.Errorf("open a netlink socket: %w", err)
	}
	defer unix.Close(fd)
	order := binary.NativeEndian
	link := order.AppendUint32(make([]byte, 4), loopbackIndex) // struct ifinfomsg
	link = order.AppendUint32(order.AppendUint32(link, unix.IFF_UP), unix.IFF_UP)
	if err := request(fd, unix.RTM_NEWLINK, 0, link); err != nil {
		return refused("loopback cannot be brought up", err)
	}
	for _, text := range addresses {
		addr := netip.MustParseAddr(text) // checked with the document
		family := byte(unix.AF_INET6)
		if addr.Is4() {
			family = unix.AF_INET
		}
		body := order.AppendUint32([]byte{family, byte(addr.BitLen()), unix.IFA_F_NODAD, unix.RT_SCOPE_HOST}, loopbackIndex) // struct ifaddrmsg
		body = order.AppendUint16(order.AppendUint16(body, uint16(unix.SizeofRtAttr+addr.BitLen()/8)), unix.IFA_LOCAL)
		if err := request(fd, unix.RTM_NEWADDR, unix.NLM_F_CREATE|unix.NLM_F_REPLACE, append(body, addr.AsSlice()...)); err != nil {
			return fmt.Errorf("add the address %s: %w", addr, err)
		}
	}
	return nil
}

// request sends one netlink message and reads its acknowledgement.
func request(fd int, kind, flags uint16, body []byte) error {
	order := binary.NativeEndian
	message := make([]byte, unix.SizeofNlMsghdr, unix.SizeofNlMsghdr+len(body))
	order.PutUint32(message, uint32(cap(message)))
	order.PutUint16(message[4:], kind)
	order.PutUint16(message[6:], flags|unix.NLM_F_REQUEST|unix.NLM_F_ACK)
	if _, err := unix.Write(fd, append(message, body...)); err != nil {
		return err
	}
	reply := make([]byte, 256)
	if _, err := unix.Read(fd, reply); err != nil {
		return err
	}
	if code := int32(order.Uint32(reply[unix.SizeofNlMsghdr:])); code != 0 {
		return unix.Errno(-code)
	}
	return nil
}
