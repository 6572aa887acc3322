// Package broker holds, for a sandbox without namespaces, what Landlock does not:
// addresses, the host's Unix sockets, files' metadata and other processes.
//
// It runs in the supervisor. A call whose meaning lies in memory or in a
// descriptor is copied once, checked, and then made here, on the very socket or
// file that was checked. The app's own call never runs.
package broker

import (
	"crypto/rand"
	"maps"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// Broker answers for one sandbox.
type Broker struct {
	spec *spec.Spec
	// confined runs a function on a thread that has the app's Landlock rules.
	confined func(func() error) error
	sockets  table
	doors    []door
	splicer  splicer
	servers  servers
	// abstract starts each abstract socket name of this sandbox.
	abstract string

	mu    sync.Mutex // guards files, and this process's umask and working directory
	files map[fileID]int
}

// New returns a broker that knows no door yet.
func New(s *spec.Spec, confined func(func() error) error) *Broker {
	return &Broker{
		spec: s, confined: confined, abstract: "@" + rand.Text()[:12] + "/",
		sockets: table{held: map[uint64]*socket{}}, servers: servers{ports: map[uint16][]uint64{}}, files: map[fileID]int{},
	}
}

// Handlers answer the calls of the filters that replace namespaces.
func (b *Broker) Handlers() map[int]notify.Handler {
	handlers := map[int]notify.Handler{
		unix.SYS_SOCKET: b.socket, unix.SYS_SOCKETPAIR: b.socketpair,
		unix.SYS_BIND: b.bind, unix.SYS_LISTEN: b.listen, unix.SYS_CONNECT: b.connect,
		unix.SYS_SENDTO: b.forFakeUDP(b.sendto), unix.SYS_RECVFROM: b.forFakeUDP(recvfrom), unix.SYS_RECVMSG: b.forFakeUDP(recvmsg),
		unix.SYS_GETSOCKNAME: b.forFakeUDP(getsockname), unix.SYS_SETSOCKOPT: b.forFakeUDP(setsockopt),
		unix.SYS_IOCTL: openPeer,
	}
	maps.Copy(handlers, b.metadataCalls())
	maps.Copy(handlers, b.legacyCalls())
	maps.Copy(handlers, processCalls())
	return handlers
}

func (b *Broker) private() bool { return b.spec.Network.Kind == policy.NetnsPrivate }

// granted reports whether a real path lies beneath a rule with one of the rights.
func (b *Broker) granted(path string, rights spec.Rights) bool {
	for _, rule := range b.spec.Rules {
		if rights == spec.Connect && (rule.Path == b.spec.HomeAt || rule.Path == b.spec.Bare.Temp) {
			continue // the app could move a socket of the host's there
		}
		if rule.Rights.Has(rights) && !rule.Rights.Has(spec.Device) && policy.Within(path, rule.Path) {
			return true
		}
	}
	return false
}
