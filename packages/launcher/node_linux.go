package launcher

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/door/remote"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/launcher/internal/thaw"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

const (
	// helloTimeout is generous, because a loaded machine must not look like a broken node.
	helloTimeout   = 30 * time.Second
	maxDiagnostics = 2048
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

// startDoors starts and checks the kms, and each node that is not bundled. A
// bundled one waits for its first use.
func (s *session) startDoors() error {
	var first, last []*node // a node may call another as it starts
	s.byRole = map[string]*node{}
	for _, plan := range s.report.nodes {
		n := s.newNode(plan)
		if s.byRole[n.door.Role()] = n; n.eager() && n.door.Role() != policy.RoleKMS && !n.door.IsRemote() {
			last = append(last, n)
		} else {
			first = append(first, n)
		}
	}
	s.startGit()
	for _, n := range append(first, last...) {
		if n.eager() {
			if err := n.start(); err != nil {
				n.close()
				if own, ok := errors.AsType[*Error](err); ok {
					return own
				}
				return fmt.Errorf("%s is refused: %w", n.door.Name, err)
			}
		}
		s.nodes = append(s.nodes, n)
		go n.live()
	}
	return nil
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

func (n *node) eager() bool {
	if n.session.StartDoors || n.door.IsRemote() {
		return true
	}
	if n.door.Vocabulary() == "db" { // it checks its rows against the tables, and takes hold of its files
		return true
	}
	// Only the node can tell whether it can hold a schema, and that must be known now.
	if slices.ContainsFunc(n.door.Rows, isRecording) { // and whether a recording can be used
		return true
	}
	if slices.ContainsFunc(n.door.Rows, func(r policy.Row) bool { return r.Op == policy.OpUse }) { // or a condition on a tool
		return true
	}
	return n.door.Role() == policy.RoleKMS || n.program != sandbox.Self || slices.ContainsFunc(n.door.Rows, func(r policy.Row) bool { return r.Where != nil && r.Where.Schema != nil })
}

// stopDoors returns when every node's last audit line is in the log.
func (s *session) stopDoors() {
	for _, n := range s.nodes {
		n.stop()
	}
	for _, n := range s.nodes {
		<-n.done
	}
	s.runner.stop()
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
		if err := n.awaitUse(); err != nil {
			return err
		}
		if err := n.start(); err != nil {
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
	if err := n.spawn(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(n.ctx, helloTimeout)
	defer cancel()
	if err := n.check(ctx); err != nil {
		select {
		case said := <-n.ended: // its own last words say more than a broken connection
			return errors.New(said)
		case <-time.After(200 * time.Millisecond):
			return err
		}
	}
	for _, l := range n.listeners {
		if err := n.give(l); err != nil {
			return err
		}
	}
	if n.door.Role() == policy.RoleKMS {
		if err := n.feedKMS(ctx); err != nil {
			return err
		}
	}
	close(n.ready)
	return nil
}

func (n *node) check(ctx context.Context) error {
	if n.forGit { // this very program, and no manifest pins it
		return nil
	}
	return n.link.Check(ctx, n.session.identities[policy.RoleLauncher], n.door)
}

func (n *node) spawn() error {
	s, role := n.session, n.door.Role()
	config := startup.Config{
		Session: s.name, Role: role, Manifest: s.mechanisms.Manifest, Identity: s.identities[role], Root: n.door.Root,
		Policy: policy.DoorPolicy{PBP: policy.Version, ID: s.mechanisms.ID, Rows: n.door.Rows},
	}
	for _, e := range s.mechanisms.Edges {
		if e.To == role {
			config.Peers = append(config.Peers, e.From)
		} else if e.From == role {
			config.Calls = append(config.Calls, e.To)
		}
	}
	config.Masked = s.masked(n.door)
	config.StandIns = s.standIns(n.door)
	config.Commands = s.commandRoles(role)
	if n.describeMounts(&config); n.forGit {
		if err := n.prepareGit(&config); err != nil {
			return err
		}
	}
	recording, err := n.giveWeb(&config)
	if err != nil {
		return err
	}
	for _, file := range recording {
		defer file.Close()
	}
	link, files, err := startup.NewLink(config, startup.Events{Audit: s.record, Ask: s.ask, Call: n.call})
	if err != nil {
		return err
	}
	defer files.Close()
	n.link = link
	diagnostics, stderr, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stderr.Close()
	n.box, err = n.plan.Build(sandbox.Command{
		Program: n.program, Args: append([]string{n.door.Exec}, n.door.Args...), Env: []string{startup.Env + "=1"},
		Files: append([]*os.File{blocking(files.Stdin), blocking(files.Stdout), blocking(stderr), files.Sockets}, recording...),
		Alone: true, UID: n.ownUID(), LateTimers: n.forGit,
	})
	if err == nil {
		err = n.box.Start(nil)
	}
	if err != nil {
		diagnostics.Close()
		return err
	}
	n.ended = make(chan string, 1)
	go func() { n.ended <- lastWords(diagnostics, n.box) }()
	return nil
}

// blocking returns f as programs in other languages expect a standard stream to be.
func blocking(f *os.File) *os.File {
	f.Fd()
	return f
}

func lastWords(diagnostics *os.File, box *sandbox.Sandbox) string {
	defer diagnostics.Close()
	said, _ := io.ReadAll(io.LimitReader(diagnostics, maxDiagnostics)) // what could be read is enough
	_, _ = io.Copy(io.Discard, diagnostics)
	exit, _ := box.Wait()
	return strings.TrimSuffix(fmt.Sprintf("it ended with status %d: %s", exit.Code, strings.TrimSpace(string(said))), ": ")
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
