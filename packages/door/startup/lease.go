package startup

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Lend is like [Link.Give] for a plain face's socket in a command's sandbox. The
// subject's rows decide, and the node lets go of the socket and its connections
// once retire is called.
func (l *Link) Lend(face policy.Face, subject string, socket *os.File) (retire func(), _ error) {
	ours, theirs, err := streamPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	l.giveMu.Lock()
	defer l.giveMu.Unlock()
	if err = send(l.ours.Sockets, offer{Face: faceLease}, theirs); err == nil {
		err = send(l.ours.Sockets, offer{Face: face, Subject: subject}, socket)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("lending %s its %s socket: %w", l.role, face, err), ours.Close())
	}
	return func() { _ = ours.Close() }, nil
}

// faceLease marks a connection that ends when the next socket, which has a
// subject, is retired.
const faceLease policy.Face = "lease"

func receiveLeased(channel *net.UnixConn) (s Socket, err error) {
	var lease net.Conn
	for s, err = receive(channel); err == nil && s.Face == faceLease; s, err = receive(channel) {
		if lease != nil { // its socket could not be sent
			_ = lease.Close()
		}
		lease = s.Conn
	}
	if s.Subject != "" {
		s.lease = lease
	} else if lease != nil {
		_ = lease.Close()
	}
	return s, err
}

// Context returns a context that also ends when the socket is retired.
func (s Socket) Context(parent context.Context) context.Context {
	if s.lease == nil {
		return parent
	}
	ctx, cancel := context.WithCancel(parent)
	context.AfterFunc(ctx, func() { _ = s.lease.Close() })
	go func() {
		_, _ = s.lease.Read(make([]byte, 1)) // nothing is ever sent
		cancel()
	}()
	return ctx
}
