package launcher

import (
	"context"
	"net"
	"os"
	"strings"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// runner counts the commands that doors have asked for. A door picks a role beneath
// its own and names a program; all else comes from level 1.
type runner struct {
	running sync.WaitGroup

	mu     sync.Mutex // guards closed
	closed bool
}

// stop returns when every command has ended. The doors' links must have closed.
func (r *runner) stop() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.running.Wait()
}

// commandPipes are a command's standard streams: its own ends, and the door's.
type commandPipes struct{ inner, outer [3]*os.File }

func (p *commandPipes) open() (err error) {
	p.inner[0], p.outer[0], err = os.Pipe()
	for i := 1; i < len(p.inner) && err == nil; i++ {
		p.outer[i], p.inner[i], err = os.Pipe()
	}
	for _, f := range p.inner {
		blocking(f)
	}
	return err
}

// closeAll passes over a file that is nil or closed already.
func closeAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}

// commandRoles returns the roles that the node may start a command as.
func (n *node) commandRoles() (roles []string) {
	for _, c := range n.session.mechanisms.Commands {
		if strings.HasPrefix(c.Role, n.Door.Role()+"/") {
			roles = append(roles, c.Role)
		}
	}
	return roles
}

// serveCommand takes over conn, on which the node asks for one command.
func (n *node) serveCommand(ctx context.Context, c policy.Confinement, conn *net.UnixConn) {
	r := &n.session.runner
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		conn.Close()
		return
	}
	r.running.Go(func() {
		defer conn.Close()
		var pipes commandPipes
		free := func() {}
		err := pipes.open()
		if err == nil {
			err = startup.ServeCommand(ctx, conn, pipes.outer, func(ctx context.Context, asked startup.Command) (exit startup.Exit) {
				exit, free = n.runCommand(ctx, c, asked, &pipes)
				return exit
			})
		}
		free()
		closeAll(append(pipes.inner[:], pipes.outer[:]...))
		if err != nil && ctx.Err() == nil {
			n.session.record(audit.Entry{Role: policy.RoleLauncher, Subject: n.Door.Role(), Op: "run", Resource: c.Role, Reason: err.Error()})
		}
	})
}
