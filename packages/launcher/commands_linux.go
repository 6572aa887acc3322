package launcher

import (
	"context"
	"net"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// runner starts the commands that the bash door asks for. The door picks a
// profile and names a program; all else comes from level 1.
type runner struct {
	running sync.WaitGroup
	trust   func() map[string][]byte

	mu     sync.Mutex // guards closed
	closed bool
}

// berth is a command's pipes.
type berth struct {
	inner []*os.File
	outer [3]*os.File
}

func newBerth() (*berth, error) {
	b := new(berth)
	for i := range b.outer {
		var ends [2]int
		if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
			b.close()
			return nil, err
		}
		inner := min(i, 1) // a command reads the first, and writes the others
		b.inner, b.outer[i] = append(b.inner, os.NewFile(uintptr(ends[inner]), "pipe")), os.NewFile(uintptr(ends[1-inner]), "pipe")
	}
	return b, nil
}

// release closes the command's ends, of which its sandbox has copies.
func (b *berth) release() {
	for _, f := range b.inner {
		_ = f.Close() // it may be closed already
	}
}

func (b *berth) close() {
	b.release()
	for _, f := range b.outer {
		_ = f.Close() // it may have been handed over
	}
}

func (s *session) commandRoles(door string) (roles []string) {
	for _, c := range s.mechanisms.Commands {
		if door == policy.RoleBash {
			roles = append(roles, c.Role)
		}
	}
	return roles
}

// serveCommand takes over conn if to is a command's role.
func (s *session) serveCommand(ctx context.Context, to string, conn *net.UnixConn) bool {
	i := slices.IndexFunc(s.mechanisms.Commands, func(c policy.Confinement) bool { return c.Role == to })
	if i < 0 {
		return false
	}
	r := &s.runner
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		conn.Close()
		return true
	} else if r.trust == nil {
		r.trust = sync.OnceValue(func() map[string][]byte { return s.withTrust(nil) })
	}
	r.running.Go(func() {
		defer conn.Close()
		b, err := newBerth()
		if err == nil {
			free := func() {}
			err = startup.ServeCommand(ctx, conn, b.outer, func(ctx context.Context, c startup.Command) (exit startup.Exit) {
				exit, free = s.runCommand(ctx, s.mechanisms.Commands[i], c, b)
				return exit
			})
			free()
			b.close()
		}
		if err != nil && ctx.Err() == nil {
			s.record(audit.Entry{Role: policy.RoleLauncher, Subject: policy.RoleBash, Op: policy.OpRun, Resource: to, Reason: err.Error()})
		}
	})
	return true
}

// filesFor returns what is in a command's session folder.
func (r *runner) filesFor(c policy.Confinement) map[string][]byte {
	if c.Network.Listeners == nil {
		return nil
	}
	return r.trust()
}

// stop returns when every command has ended. The bash door's link must have closed.
func (r *runner) stop() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.running.Wait()
}
