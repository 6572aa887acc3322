package broker

import (
	"encoding/binary"
	"net/netip"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// doorTimeoutMS is how many milliseconds a door has to log one refusal.
const doorTimeoutMS = 5000

// Resets serves the listener for any port where no call is watched. The kernel
// refuses those connections itself. This reads its resets, and gives the door a
// closed socket for each connection, so that the refusal is logged with its hint.
type Resets struct {
	door door
	raw  int

	mu sync.Mutex // held while resets are passed on
	// doorGone says that the door has stopped answering.
	doorGone bool
}

// NewResets also returns the far end of a socket like that of [Broker.AddDoor]. It
// needs CAP_NET_RAW. A host that denies raw sockets loses only the log's lines.
func NewResets() (*Resets, int, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, -1, err
	}
	r := &Resets{door: door{channel: ends[0]}}
	if r.raw, err = unix.Socket(unix.AF_INET, unix.SOCK_RAW|socketFlags, unix.IPPROTO_TCP); err == nil {
		go r.serve()
	}
	return r, ends[1], nil
}

// Where things are in a reset, whose IP header has no options.
const (
	sourceAt, portAt, sequenceAt, flagsAt = 12, 20, 24, 33
	resetSize                             = 40
	// A closed port answers with these flags, and the sequence number 0.
	resetAndAck = 0x14
)

func (r *Resets) serve() {
	keep := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_B | unix.BPF_ABS, K: flagsAt},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: resetAndAck, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: resetSize},
		{Code: unix.BPF_RET | unix.BPF_K},
	}
	// The filter only saves work: each packet is checked again.
	_ = unix.SetsockoptSockFprog(r.raw, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: uint16(len(keep)), Filter: &keep[0]})
	if ready, err := os.NewFile(uintptr(r.raw), "resets").SyscallConn(); err == nil {
		_ = ready.Read(func(uintptr) bool { r.Flush(); return false }) // for as long as the process lives
	}
}

// Flush returns when the door has logged every refusal so far.
func (r *Resets) Flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	var packet [resetSize]byte
	for {
		n, err := unix.Read(r.raw, packet[:])
		if err != nil {
			return
		}
		from := netip.AddrPortFrom(netip.AddrFrom4([4]byte(packet[sourceAt:])), binary.BigEndian.Uint16(packet[portAt:]))
		if n == resetSize && packet[flagsAt] == resetAndAck && binary.BigEndian.Uint32(packet[sequenceAt:]) == 0 && isResolvedAddress(from.Addr()) && !r.doorGone {
			r.doorGone = !r.report(from)
		}
	}
}

func (r *Resets) report(to netip.AddrPort) (logged bool) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return true
	}
	defer unix.Close(ends[0])
	_ = unix.Shutdown(ends[0], unix.SHUT_WR) // the door reads the end at once
	if r.door.handOver(ends[1], to) != nil {
		return false
	}
	n, err := unix.Poll([]unix.PollFd{{Fd: int32(ends[0]), Events: unix.POLLIN}}, doorTimeoutMS)
	return n != 0 || err != nil
}
