package namespace

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/broker"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// listeners opens the document's listeners inside the network namespace.
type listeners struct {
	spec *spec.Spec
	// handlers gains the one for connect, if a listener is on any port and that call is handed over.
	handlers map[int]notify.Handler
	// resets is set if a listener is on any port and connect is not handed over.
	resets *broker.Resets
}

func seesConnects(s *spec.Spec) bool { return s.Has(spec.FilterObserve, spec.FilterConnects) }

func hasAnyPort(s *spec.Spec) bool {
	return slices.ContainsFunc(s.Network.Listeners, func(l policy.Listener) bool { return l.Address == policy.AnyPort })
}

func (ls *listeners) open(l policy.Listener) (channel int, err error) {
	if l.Address != policy.AnyPort {
		return broker.Listen(l, ls.spec.Session)
	}
	if !seesConnects(ls.spec) {
		ls.resets, channel, err = broker.NewResets()
		return channel, err
	}
	anyPort, channel, err := broker.NewAnyPort()
	ls.handlers[unix.SYS_CONNECT] = anyPort.Connect
	return channel, err
}

// flush returns when the door has logged each refused connection.
func (ls *listeners) flush() {
	if ls.resets != nil {
		ls.resets.Flush()
	}
}

// openLowPorts lets the supervisor listen on any port of its own network once it
// has no capability. It needs the host's /proc.
func openLowPorts(s *spec.Spec) error {
	if !hasAnyPort(s) || !seesConnects(s) || s.Network.Kind != policy.NetnsPrivate {
		return nil
	}
	if err := os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0); err != nil {
		return refused("the sandbox's own network cannot be set up", err)
	}
	return nil
}
