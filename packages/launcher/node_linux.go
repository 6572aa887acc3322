package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/door/remote"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/launcher/internal/thaw"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// helloTimeout is generous, because a loaded machine must not look like a broken node.
const helloTimeout = 30 * time.Second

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

	// gate and stopControl are set for the kms.
	gate        *thaw.Gate
	relays      chan struct{}
	stopControl func()

	// gateway stands in for a remote door, which has no link and no box.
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
	for _, l := range s.box.Listeners() {
		if n.serves(l) {
			n.listeners = append(n.listeners, l)
		}
	}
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
	n.session.tell(fmt.Sprintf("%s has stopped, so all that goes through it is refused from now on: %v", n.door.Name, err))
}

func (n *node) serve() error {
	if n.box == nil && n.gateway == nil {
		reserveThreads()
		if err := n.awaitUse(); err != nil {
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

// awaitUse returns when the app has connected or sent to one of the listeners, or
// another door has called.
func (n *node) awaitUse() error {
	cancelled, cancel, err := os.Pipe()
	if err != nil {
		return err
	}
	defer cancelled.Close()
	context.AfterFunc(n.wanted, func() { cancel.Close() })
	cancelFD := int32(cancelled.Fd())
	waiting := []unix.PollFd{{Fd: cancelFD, Events: unix.POLLIN}}
	for _, l := range n.listeners {
		waiting = append(waiting, unix.PollFd{Fd: int32(l.Socket.Fd()), Events: unix.POLLIN})
	}
	for {
		_, err := unix.Poll(waiting, -1)
		// A FUSE device says POLLERR alone once it is unmounted, which is no use of it.
		// Nor is the end of a sandbox, which hangs up on its listeners.
		waiting = slices.DeleteFunc(waiting, func(p unix.PollFd) bool {
			return p.Revents == unix.POLLERR || p.Revents&unix.POLLHUP != 0 && p.Fd != cancelFD
		})
		if err == nil && slices.ContainsFunc(waiting, func(p unix.PollFd) bool { return p.Revents != 0 }) || err != nil && !errors.Is(err, unix.EINTR) {
			return errors.Join(err, n.ctx.Err())
		}
	}
}

// start runs the node in its sandbox, and gives it the listeners only once its
// hello is what the manifest pins.
func (n *node) start() error {
	if n.door.IsRemote() {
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
	ctx, cancel := context.WithTimeout(n.ctx, helloTimeout)
	defer cancel()
	if err := n.link.Check(ctx, n.session.identities[policy.RoleLauncher], n.door); err != nil {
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
	if n.door.Role() == policy.RoleKMS {
		ctx, cancel := context.WithTimeout(n.ctx, helloTimeout)
		defer cancel()
		if err := n.feedKMS(ctx); err != nil {
			return err
		}
	}
	close(n.ready)
	return nil
}

func (n *node) close() {
	if n.gateway != nil {
		n.gateway.Close()
	}
	if n.stopControl != nil {
		n.stopControl()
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
