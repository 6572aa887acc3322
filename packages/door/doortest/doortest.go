// Package doortest starts a node inside a test, as a launcher would: over the
// start-up protocol and real mutual TLS, but in the same process and with no
// sandbox. It needs Linux, and skips the test elsewhere.
package doortest

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Options configure a node. The zero value has no rows and denies every question.
type Options struct {
	Root string
	Rows []policy.Row
	// Peers have an edge to the node, as the app and the launcher always do.
	Peers []string
	Ask   func(context.Context, approval.Question) bool
	// Extra is what the door's hook would send.
	Extra startup.Extra
	// Secrets, by name, are what [door.Setup.Secret] answers in place of a kms. It
	// refuses any other name.
	Secrets map[string]string
}

// Node is a running node. It stops when the test ends.
type Node struct {
	Link *startup.Link
	// Identities has the node's own, the app's, the launcher's and each peer's.
	Identities map[string]identity.PEM
	// StandIns has the stand-in of each of [Options.Secrets].
	StandIns map[string]string
	// App calls the node as the app.
	App  *wire.Client
	t    testing.TB
	role string
	stop func() error

	mu      sync.Mutex
	entries []audit.Entry
}

// Start starts d, and fails the test if it does not answer its hello.
func Start(t testing.TB, d door.Door, o Options) *Node {
	t.Helper()
	n, err := Try(t, d, o)
	must(t, err)
	return n
}

// Try is like [Start], but returns the error of a node that refuses to start.
func Try(t testing.TB, d door.Door, o Options) (*Node, error) {
	t.Helper()
	hello, err := d.Hello()
	must(t, err)
	n := &Node{t: t, role: policy.RoleOf(d.Name)}
	cfg := startup.Config{
		Session: "test", Role: n.role, Manifest: hello.Accepts, Root: o.Root, Extra: o.Extra,
		Peers:  append([]string{policy.RoleApp, policy.RoleLauncher}, o.Peers...),
		Policy: wire.DoorPolicy{PBP: policy.Version, ID: "test", Rows: o.Rows},
	}
	n.Identities, err = identity.Mint(cfg.Session, cfg.Manifest, append([]string{n.role}, cfg.Peers...)...)
	must(t, err)
	cfg.Identity = n.Identities[n.role]
	d, n.StandIns = withSecrets(d, o.Secrets)
	cfg.StandIns = n.StandIns
	n.Link, n.stop = Launch(t, d, cfg, startup.Events{Audit: n.record, Ask: o.Ask})
	want := policy.Door{Name: d.Name, Accepts: hello.Accepts, Emits: hello.Emits, Mode: d.Mode}
	if err := n.Link.Check(t.Context(), n.Identities[policy.RoleLauncher], want); err != nil {
		return nil, errors.Join(err, n.stop())
	}
	t.Cleanup(func() { must(t, n.stop()) })
	n.App = n.Client(policy.RoleApp)
	return n, nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (n *Node) record(e audit.Entry) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.entries = append(n.entries, e)
}

// Stop ends the node and returns its audit lines, apart from the launcher's hello.
func (n *Node) Stop() []audit.Entry {
	n.t.Helper()
	must(n.t, n.stop())
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.entries[1:])
}

// Client returns a client that calls the node as role.
func (n *Node) Client(role string) *wire.Client {
	n.t.Helper()
	client, err := wire.NewClient(n.Identities[role], n.role, n.Link.Dial)
	must(n.t, err)
	n.t.Cleanup(client.Close)
	return client
}

// Call sends one request as the app, and returns the answer's status and body.
func (n *Node) Call(method, target, body string) (status int, answer string) {
	n.t.Helper()
	resp, err := n.App.Do(n.t.Context(), method, target, strings.NewReader(body))
	must(n.t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	must(n.t, err)
	return resp.StatusCode, string(text)
}

// Listen gives the node a TCP listener on loopback for a face, and returns its address.
func (n *Node) Listen(face policy.Face) string {
	n.t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(n.t, err)
	defer listener.Close()
	file, err := listener.File()
	must(n.t, err)
	defer file.Close()
	must(n.t, n.Link.Give(face, file))
	return listener.Addr().String()
}
