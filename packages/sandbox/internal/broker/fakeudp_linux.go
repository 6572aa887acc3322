package broker

import (
	"encoding/binary"
	"io"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const maxDatagram = 4096

// fakeUDP is what an app with a private network gets for a UDP socket: one end of
// a socket pair. Whatever is sent on it can reach only the stub resolver.
type fakeUDP struct {
	// server is the address that answers seem to come from.
	server atomic.Pointer[address]
}

func (b *Broker) newFakeUDP(flags int) (int, *fakeUDP, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|socketFlags, 0)
	if err != nil {
		return -1, nil, err
	}
	_ = unix.SetNonblock(ends[0], flags&unix.SOCK_NONBLOCK != 0) // fails only for a bad descriptor
	s := &fakeUDP{}
	go b.relayQuestions(s, os.NewFile(uintptr(ends[1]), "udp"))
	return ends[0], s, nil
}

// setDestination takes the destination of a connect or a sendto.
func (b *Broker) setDestination(s *fakeUDP, a address) error {
	if a.family() == unix.AF_UNSPEC { // dissolves a connection
		return nil
	}
	to, err := a.internet()
	if err != nil {
		return err
	} else if to.Port() != dnsPort || b.resolver() == nil {
		return unix.ENETUNREACH
	}
	s.server.Store(&a)
	return nil
}

// relayQuestions returns when the table and the app have closed the other end.
func (b *Broker) relayQuestions(s *fakeUDP, ours *os.File) {
	defer ours.Close()
	question := make([]byte, maxDatagram)
	for {
		n, err := ours.Read(question)
		if err != nil {
			return
		}
		if s.server.Load() == nil {
			continue
		}
		if answer, err := b.queryResolver(question[:n]); err == nil {
			_, _ = ours.Write(answer) // the asker may be gone
		}
	}
}

// queryResolver puts one question to the resolver, in the form of DNS over TCP.
func (b *Broker) queryResolver(question []byte) ([]byte, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|socketFlags, 0)
	if err != nil {
		return nil, err
	}
	conn := os.NewFile(uintptr(ends[0]), "dns")
	defer conn.Close()
	if err := b.resolver().handOver(ends[1], b.resolver().at); err != nil {
		return nil, err
	}
	if _, err := conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(question))), question...)); err != nil {
		return nil, err
	}
	var size uint16
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	answer := make([]byte, size)
	_, err = io.ReadFull(conn, answer)
	return answer, err
}
