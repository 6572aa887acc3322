// Package thaw keeps a process frozen except while a connection to it is open.
package thaw

import (
	"fmt"
	"net"
	"sync"
)

// Freezer stops and continues a process.
type Freezer interface {
	Set(frozen bool) error
	// Remove is called once the process has ended.
	Remove()
}

// Gate counts the connections to one process.
type Gate struct {
	freezer Freezer

	mu      sync.Mutex
	holders int
}

// NewGate returns a gate that first freezes the process when a connection closes.
func NewGate(f Freezer) *Gate { return &Gate{freezer: f} }

// Hold thaws the process until the connection that it returns, conn, is closed.
func (g *Gate) Hold(conn net.Conn) (net.Conn, error) {
	if err := g.Open(); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return &held{conn, sync.OnceFunc(g.release)}, nil
}

// Open thaws the process for good, as it must be to exit.
func (g *Gate) Open() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.holders == 0 {
		if err := g.freezer.Set(false); err != nil {
			return fmt.Errorf("thaw it: %w", err)
		}
	}
	g.holders++
	return nil
}

// Remove frees the freezer, once the process has ended.
func (g *Gate) Remove() { g.freezer.Remove() }

func (g *Gate) release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.holders--
	if g.holders == 0 {
		_ = g.freezer.Set(true) // fails only once the cgroup is gone
	}
}

type held struct {
	net.Conn
	release func()
}

func (h *held) Close() error {
	defer h.release()
	return h.Conn.Close()
}
