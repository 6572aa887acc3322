// Package direct is sharness.net.direct: the net door on the host's own network.
package direct

import (
	"context"
	_ "embed"
	"net"
	"net/netip"

	"github.com/sharness-ai/sharness-go/packages/door"
	netdoor "github.com/sharness-ai/sharness-go/packages/net"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

//go:embed EMITS.json
var emits []byte

// Door returns the node.
func Door() door.Door {
	// Go's own resolver needs only /etc, where the C library's loads modules from elsewhere.
	return netdoor.New("sharness.net.direct", policy.Live, emits, network{&net.Resolver{PreferGo: true}})
}

// Main is the node's whole program. It does not return.
func Main() { Door().Main() }

type network struct{ resolver *net.Resolver }

func (n network) Resolve(ctx context.Context, name string) ([]netip.Addr, error) {
	return n.resolver.LookupNetIP(ctx, "ip", name)
}

func (network) Dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	var dialer net.Dialer
	conn, err := dialer.DialTCP(ctx, "tcp", netip.AddrPort{}, address)
	if err != nil {
		return nil, err
	}
	return conn, nil
}
