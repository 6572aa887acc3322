package launcher

import (
	"context"
	"fmt"
	"net"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/door/keys"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/launcher/internal/thaw"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

const (
	lockedOnly = "this kernel has no memfd_secret, so the kms keeps secrets in locked memory, which root can read"
	dumpable   = "without namespaces the kms stays dumpable, for its supervisor: the app cannot trace it, but your other processes could"
)

// feedKMS gives a kms that has just started the session's secrets, each sealed to
// its key. From then on it is frozen between calls, and takes the person's orders.
func (n *node) feedKMS(ctx context.Context) error {
	s := n.session
	defer s.secrets.Wipe()
	if freezer, err := n.box.Freezer(); err == nil { // reports say whether there is one
		n.gate, n.relays = thaw.NewGate(freezer), make(chan struct{}, maxRelays)
	}
	edge, err := wire.NewClient(s.identities[policy.RoleLauncher], policy.RoleKMS, n.dial)
	if err != nil {
		return err
	}
	defer edge.Close()
	kms := keys.NewClient(edge, policy.RoleLauncher, s.mechanisms.Manifest)
	status, err := kms.Public(ctx)
	if err != nil {
		return err
	}
	for _, held := range s.secrets {
		sealed, err := held.Seal(status.Key, s.Host.State)
		if err != nil {
			return &Error{Exit: ExitRefused, Err: err}
		}
		if _, err := kms.Init(ctx, sealed); err != nil {
			return &Error{Exit: ExitRefused, Err: fmt.Errorf("the kms does not take %s: %w", held.Name, err)}
		}
	}
	n.stopControl, err = kms.Control(n.ctx, s.dir(), n.gate != nil)
	return err
}

// dial connects to the node's door face, and keeps it thawed for as long.
func (n *node) dial(ctx context.Context) (net.Conn, error) {
	conn, err := n.link.Dial(ctx)
	if err != nil || n.gate == nil {
		return conn, err
	}
	return n.gate.Hold(conn)
}

// describeKMS says how this host holds the kms's memory, and what is weak in that.
func (n *nodePlan) describeKMS(mode Mode) {
	memory := keys.MemorySecret
	var weak []string
	if fd, err := unix.MemfdSecret(unix.O_CLOEXEC); err == nil {
		unix.Close(fd)
	} else {
		memory, weak = keys.MemoryLocked+" memory", append(weak, lockedOnly)
	}
	frozen := "never frozen"
	if mode == ModeBare {
		weak = append(weak, dumpable)
	} else if sandbox.CanFreeze() {
		frozen = "frozen between calls"
	}
	n.manner, n.note = fmt.Sprintf(" (%s, %s)", memory, frozen), strings.Join(weak, "; ")
}
