package netdoor

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
)

// Target is the door's way to the world. It decides nothing. Its methods are
// called concurrently, must return when ctx ends, and their errors go to the
// audit log and the app.
type Target interface {
	// Resolve returns the addresses of an allowed name, the preferred one first.
	Resolve(ctx context.Context, name string) ([]netip.Addr, error)
	// Dial opens a stream to an address that the door has checked. Half-close
	// needs a CloseWrite method, and splicing a [*net.TCPConn].
	Dial(ctx context.Context, address netip.AddrPort) (net.Conn, error)
}

// Network is the host's own network as a [Target].
type Network struct{ Resolver *net.Resolver }

// NewNetwork takes Go's own resolver, which needs only /etc, where the C library's loads modules from elsewhere.
func NewNetwork() Network { return Network{&net.Resolver{PreferGo: true}} }

// Resolve implements [Target].
func (n Network) Resolve(ctx context.Context, name string) ([]netip.Addr, error) {
	return n.Resolver.LookupNetIP(ctx, "ip", name)
}

// Dial implements [Target].
func (Network) Dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address.String())
}

// Gateway is a target that reaches some sites through an HTTP proxy, which
// resolves their names itself.
type Gateway interface {
	Target
	// Carries reports whether a site goes through the proxy. The address is valid
	// if the policy gives one.
	Carries(host string, address netip.Addr, port uint16) bool
	// Tunnel has the proxy open a stream to "host:port".
	Tunnel(ctx context.Context, authority string) (net.Conn, error)
	// Forwarder opens a stream to the proxy itself, for plain HTTP.
	Forwarder(ctx context.Context) (net.Conn, error)
	// Credentials are for one plain request. They are nil if there are none.
	Credentials(ctx context.Context) (*url.Userinfo, error)
}

// Simulator is a target that answers HTTP requests itself. The door then reads
// every request, swaps in no secret and carries no other protocol.
type Simulator interface {
	Target
	http.RoundTripper
}
