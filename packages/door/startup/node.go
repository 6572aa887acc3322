package startup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
)

// Launched reports whether a launcher started this process.
func Launched() bool { return os.Getenv(Env) == "1" }

// Inherited returns the descriptors that a launcher gave this process.
func Inherited() Files { return Files{os.Stdin, os.Stdout, os.NewFile(3, "sockets")} }

// Node is a node's end of a [Link].
type Node struct {
	Config  Config
	sockets *net.UnixConn
	done    chan struct{}

	outMu sync.Mutex
	out   *os.File

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan<- bool // until the launcher answers, even if withdrawn
}

// Join reads the node's configuration.
func Join(files Files) (*Node, error) {
	n := &Node{out: files.Stdout, done: make(chan struct{}), waiting: map[int64]chan<- bool{}}
	lines := scanLines(files.Stdin, maxConfig)
	if !lines.Scan() {
		return nil, errors.Join(errors.New("the launcher sent no configuration"), lines.Err())
	}
	if json.Unmarshal(lines.Bytes(), &n.Config, json.RejectUnknownMembers(true)) != nil {
		return nil, errMalformed
	}
	if n.Config.Protocol != protocolVersion {
		return nil, fmt.Errorf("the launcher speaks start-up protocol %d, and this node speaks %d", n.Config.Protocol, protocolVersion)
	}
	defer files.Sockets.Close()
	conn, err := net.FileConn(files.Sockets)
	if err != nil {
		return nil, fmt.Errorf("descriptor 3: %w", err)
	}
	var ok bool
	if n.sockets, ok = conn.(*net.UnixConn); !ok {
		return nil, errors.Join(errors.New("descriptor 3 is not a Unix socket"), conn.Close())
	}
	go n.listen(lines)
	return n, nil
}

func (n *Node) listen(lines *bufio.Scanner) {
	defer n.sockets.Close()
	defer close(n.done)
	for lines.Scan() {
		var a answer
		if json.Unmarshal(lines.Bytes(), &a) != nil {
			return
		}
		n.mu.Lock()
		if waiter := n.waiting[a.ID]; waiter != nil {
			waiter <- a.Allow
			delete(n.waiting, a.ID)
		}
		n.mu.Unlock()
	}
}

// Accept waits for the next socket to serve. It returns [net.ErrClosed] once the
// node has been told to exit.
func (n *Node) Accept() (Socket, error) {
	s, err := receiveLeased(n.sockets)
	select {
	case <-n.done:
		return s, net.ErrClosed
	default:
		return s, err
	}
}

// Audit sends an entry to the session's log.
func (n *Node) Audit(e audit.Entry) error {
	return n.send(report{Audit: new(e.Clipped())})
}

// Ask waits for the person, and reports whether they said yes in time.
func (n *Node) Ask(ctx context.Context, q approval.Question) bool {
	answer := make(chan bool, 1)
	n.mu.Lock()
	full := len(n.waiting) >= approval.MaxPending
	if !full {
		n.lastID++
		q.ID = n.lastID
		n.waiting[q.ID] = answer
	}
	n.mu.Unlock()
	if full || n.send(report{Ask: new(q.Clipped())}) != nil {
		return false
	}
	select {
	case allow := <-answer:
		return allow
	case <-ctx.Done():
		_ = n.send(report{Withdraw: &q.ID})
	case <-n.done:
	}
	return false
}

func (n *Node) send(r report) error {
	line, err := encodeLine(r)
	if err != nil {
		return err
	}
	n.outMu.Lock()
	defer n.outMu.Unlock()
	_, err = n.out.Write(line)
	return err
}
