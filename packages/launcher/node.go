package launcher

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/door/remote"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/thaw"
)

// node is a door of a session. One goroutine takes it through its life.
type node struct {
	*nodePlan
	session   *session
	listeners []sandbox.Listener

	// ctx ends when the session does, and done is closed when the node has.
	ctx  context.Context
	stop context.CancelFunc
	done chan struct{}
	// wanted ends when another door calls, and ready is closed when the node can be called.
	wanted context.Context
	wake   context.CancelFunc
	ready  chan struct{}

	// gate and relays are set for a node that is frozen between calls.
	gate     *thaw.Gate
	relays   chan struct{}
	stopHook func()

	// gateway takes the place of a remote door, which has no link and no box.
	gateway *remote.Gateway

	link *startup.Link
	box  *sandbox.Sandbox
	// ended gets what the node wrote to standard error, when its process ends.
	ended chan string
}

func (s *session) newNode(plan *nodePlan) *node {
	n := &node{nodePlan: plan, session: s, done: make(chan struct{}), ready: make(chan struct{})}
	n.ctx, n.stop = context.WithCancel(context.Background())
	n.wanted, n.wake = context.WithCancel(n.ctx)
	return n
}

func (n *node) live() {
	defer close(n.done)
	err := n.serve()
	n.close()
	if n.ctx.Err() != nil {
		return
	}
	for _, l := range n.listeners { // so that the app is refused, and does not wait
		l.Socket.Close()
	}
	n.session.tell(fmt.Sprintf("%s has stopped, so all that goes through it is refused from now on: %v", n.Door.Name, err))
}

func (n *node) serve() error {
	if n.box == nil && n.gateway == nil {
		reserveThreads()
		if err := errors.Join(awaitUse(n.wanted, n.listeners...), n.ctx.Err()); err != nil {
			return err
		}
		if err := n.startWhenPossible(); err != nil {
			return err
		}
	}
	select {
	case <-n.ctx.Done():
		return nil
	case said := <-n.ended:
		return errors.New(said)
	}
}

// awaitReady starts the node if it waits for its first use, and returns once it can be called.
func (n *node) awaitReady(ctx context.Context) error {
	n.wake()
	select {
	case <-n.ready:
		return nil
	case <-n.done:
		return net.ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// start runs the node in its sandbox, and gives it the listeners only once its
// hello is what the manifest pins.
func (n *node) start() error {
	if n.Door.IsRemote() {
		return n.startRemote()
	}
	if err := n.startProcess(); err != nil {
		return err
	}
	return n.open()
}

func (n *node) startProcess() error {
	if err := n.spawn(); err != nil {
		return err
	}
	if err := n.link.Check(n.ctx, n.session.identities[policy.RoleLauncher], n.Door); err != nil {
		select {
		case said := <-n.ended: // its own last words say more than a broken connection
			return errors.New(said)
		case <-time.After(200 * time.Millisecond):
			return err
		}
	}
	return nil
}

func (n *node) open() error {
	for _, l := range n.listeners {
		if err := n.give(l); err != nil {
			return err
		}
	}
	if n.Frozen {
		if freezer, err := n.box.Freezer(); err == nil { // reports say whether there is one
			n.gate, n.relays = thaw.NewGate(freezer), make(chan struct{}, maxRelays)
		}
	}
	if h, ok := n.hook.(hook.Opener); ok {
		edge, err := wire.NewClient(n.session.identities[policy.RoleLauncher], n.Door.Role(), n.dial)
		if err != nil {
			return err
		}
		defer edge.Close() // only its idle connections, so that the node can be frozen
		n.stopHook, err = h.Open(n.ctx, edge, n.gate != nil)
		if err != nil {
			return err
		}
	}
	close(n.ready)
	return nil
}

// give hands the node one of its listeners. The launcher keeps no copy of a FUSE
// device, so that a mount fails as soon as its door is gone.
func (n *node) give(l sandbox.Listener) error {
	if l.Mount == nil {
		return n.link.Give(l.Face, l.Socket)
	}
	defer l.Socket.Close()
	return n.link.GiveMount(startup.Mount{Device: l.Socket, Path: l.Mount.Path, Known: l.Mount.Known})
}

func (n *node) close() {
	if n.gateway != nil {
		n.gateway.Close()
	}
	if n.stopHook != nil {
		n.stopHook()
	}
	if n.gate != nil {
		_ = n.gate.Open() // if it stays frozen, it is killed
		defer n.gate.Remove()
	}
	if n.link != nil {
		n.link.Close()
	}
	if n.box != nil {
		n.box.Close()
	}
}
