package startup

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// Dialer returns the dialer of the node's edge to a role of [Config.Calls]. It
// makes a pair of sockets and hands one to the launcher, so an edge needs no mount
// and no network. If the launcher cannot reach that role, the connection ends.
func (n *Node) Dialer(role string) wire.Dialer {
	return func(ctx context.Context) (net.Conn, error) {
		ours, theirs, err := streamPair()
		if err != nil {
			return nil, err
		}
		defer ours.Close()
		defer theirs.Close()
		if err := errors.Join(ctx.Err(), sendCall(n.sockets, role, theirs)); err != nil {
			return nil, fmt.Errorf("calling %s: %w", role, err)
		}
		return net.FileConn(ours)
	}
}

// takeCalls passes on each connection that the node makes, if it has that edge.
func (l *Link) takeCalls(channel *net.UnixConn, edges []string) {
	defer channel.Close()
	defer context.AfterFunc(l.ctx, func() { _ = channel.Close() })()
	for {
		to, conn, err := receiveCall(channel)
		if errors.Is(err, errBadCall) {
			l.hangUp()
		}
		if err != nil {
			return
		}
		if slices.Contains(edges, to) && l.events.Call != nil {
			l.events.Call(l.ctx, to, conn)
			continue
		}
		l.audit(audit.Entry{Subject: l.role, Op: "connect", Resource: to, Reason: "the manifest has no such edge"})
		_ = conn.Close()
	}
}

var errBadCall = errors.New("a message from the node is not a role and one Unix stream socket")
