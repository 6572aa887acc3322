package launcher

import (
	"context"
	"io"
	"net"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// maxRelays bounds the connections that the launcher carries to one frozen node.
const maxRelays = 256

// call passes on a connection that one door has made to another, and wakes that
// one if it has not started. The two then speak TLS, which the launcher cannot read.
func (n *node) call(ctx context.Context, to string, conn *net.UnixConn) {
	for _, c := range n.session.mechanisms.Commands {
		if c.Role == to {
			n.serveCommand(ctx, c, conn)
			return
		}
	}
	callee := n.session.byRole[to]
	err := callee.awaitReady(ctx)
	if err == nil {
		err = callee.take(ctx, conn)
	}
	if err == nil {
		return
	}
	conn.Close()
	if ctx.Err() == nil && callee.ctx.Err() == nil {
		n.session.record(audit.Entry{Role: policy.RoleLauncher, Subject: n.Door.Role(), Op: "connect", Resource: to, Reason: "that node takes no connection: " + err.Error()})
	}
}

// dial connects to the node's door face, and keeps it thawed for as long.
func (n *node) dial(ctx context.Context) (net.Conn, error) {
	conn, err := n.link.Dial(ctx)
	if err != nil || n.gate == nil {
		return conn, err
	}
	return n.gate.Hold(conn)
}

// take gives the node a connection. One that is frozen between calls gets it by
// way of the launcher, which has to know when the call is over.
func (n *node) take(ctx context.Context, conn *net.UnixConn) error {
	if n.gateway != nil {
		n.gateway.Serve(startup.Socket{Face: policy.FaceDoor, Conn: conn})
		return nil
	}
	if n.gate == nil {
		socket, err := conn.File()
		if err != nil {
			return err
		}
		defer socket.Close()
		defer conn.Close()
		return n.link.Give(policy.FaceDoor, socket)
	}
	select {
	case n.relays <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	far, err := n.dial(ctx)
	if err != nil {
		<-n.relays
		return err
	}
	go func() {
		_, _ = io.Copy(far, conn) // the caller sees a failure
		far.Close()
		<-n.relays
	}()
	go func() {
		_, _ = io.Copy(conn, far)
		conn.Close()
	}()
	return nil
}
