package conformance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// roleWithoutEdge belongs to the session and has no edge.
const roleWithoutEdge = "stranger"

// Program is a node's executable. It is started as a launcher would start it, with
// an empty temporary folder as its root, but in no sandbox.
type Program struct {
	// Command returns a command that has not been started, each time it is called.
	Command func() *exec.Cmd
	// Stderr receives the node's diagnostics.
	Stderr io.Writer
}

// process is a running program.
type process struct {
	link       *startup.Link
	config     startup.Config
	identities map[string]identity.PEM
	// audited counts the lines for the app's requests.
	audited atomic.Int64
	stop    func() error
}

// Hello starts the program just to ask what it is.
func (p Program) Hello(ctx context.Context) (wire.Hello, error) {
	return p.greet(ctx, wire.DoorPolicy{PBP: policy.Version, ID: "conformance"})
}

func (p Program) greet(ctx context.Context, rows wire.DoorPolicy) (hello wire.Hello, err error) {
	node, err := p.start("node", rows)
	if err != nil {
		return hello, err
	}
	defer func() { _ = node.stop() }() // how it exits is one of Run's results
	if hello, err = node.hello(ctx, node.identities[policy.RoleLauncher]); err != nil {
		return hello, fmt.Errorf("the node did not answer its hello: %w", err)
	}
	return hello, nil
}

func (p Program) start(role string, rows wire.DoorPolicy) (_ *process, err error) {
	n := &process{config: startup.Config{Session: audit.NewSession(), Role: role, Peers: []string{policy.RoleApp}, Policy: rows}}
	if n.config.Manifest, err = policy.HashJSON([]byte(`{"id":"conformance"}`)); err != nil {
		return nil, err
	}
	if n.identities, err = n.mint(); err != nil {
		return nil, err
	}
	n.config.Identity = n.identities[role]
	if n.config.Root, err = os.MkdirTemp("", "sharness-ai-conformance-"); err != nil {
		return nil, err
	}
	link, files, err := startup.NewLink(n.config, startup.Events{Audit: func(e audit.Entry) {
		if e.Subject == policy.RoleApp {
			n.audited.Add(1)
		}
	}})
	if err != nil {
		return nil, errors.Join(err, os.Remove(n.config.Root))
	}
	cmd := p.Command()
	cmd.Env = append(cmd.Environ(), startup.Env+"=1")
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = files.Stdin, files.Stdout, p.Stderr, []*os.File{files.Sockets}
	cmd.WaitDelay = time.Second
	if err := errors.Join(cmd.Start(), files.Close()); err != nil {
		return nil, errors.Join(err, link.Close(), os.Remove(n.config.Root))
	}
	n.link, n.stop = link, sync.OnceValue(func() error {
		err := link.Close()
		defer time.AfterFunc(2*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		return errors.Join(err, cmd.Wait(), os.RemoveAll(n.config.Root))
	})
	return n, nil
}

func (n *process) mint() (map[string]identity.PEM, error) {
	return identity.Mint(n.config.Session, n.config.Manifest, n.config.Role, policy.RoleApp, policy.RoleLauncher, roleWithoutEdge)
}

func (n *process) hello(ctx context.Context, as identity.PEM) (wire.Hello, error) {
	client, err := wire.NewClient(as, n.config.Role, n.link.Dial)
	if err != nil {
		return wire.Hello{}, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	return client.Hello(ctx)
}
