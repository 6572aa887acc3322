package netdoor_test

import (
	"context"
	"net"
	"net/netip"
	"net/url"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	netdoor "github.com/sharness-ai/sharness-go/packages/net"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// gateway is a world behind a proxy, which sends everything to the world's server.
type gateway struct{ *world }

func (gateway) Carries(string, netip.Addr, uint16) bool            { return true }
func (gateway) Credentials(context.Context) (*url.Userinfo, error) { return nil, nil }
func (g gateway) Forwarder(ctx context.Context) (net.Conn, error)  { return g.Tunnel(ctx, "proxy") }

func (g gateway) Tunnel(_ context.Context, authority string) (net.Conn, error) {
	g.note("through " + authority)
	return net.Dial("tcp", g.server)
}

func TestTheAddressChecksThatAProxyLeaves(t *testing.T) {
	for _, tt := range []struct {
		row, host string
		status    int
		calls     []string
	}{
		{"*.test", "outside.test", 200, []string{"outside.test", "through outside.test:22"}},
		{"*.test", "unknown.test", 200, []string{"unknown.test", "through unknown.test:22"}},
		{"*.test", "inside.test", 403, []string{"inside.test"}},
		{"inside.test", "inside.test", 200, []string{"through inside.test:22"}},
		{"*", "10.0.0.1", 403, nil},
		{"10.0.0.1", "10.0.0.1", 200, []string{"through 10.0.0.1:22"}},
		{"localhost", "localhost", 200, []string{"127.0.0.1"}},
	} {
		t.Run(tt.row+" "+tt.host, func(t *testing.T) {
			w := serve(t, echo)
			w.addresses = map[string][]string{"unknown.test": nil, "inside.test": {public, "10.0.0.1"}}
			node := netdoor.New("sharness.net.test", policy.Twin, []byte("{}"), gateway{w})
			s := &session{TB: t, world: w, Node: doortest.Start(t, node, doortest.Options{Rows: []policy.Row{{Resource: tt.row + ":22", Op: netsite.OpTCP}}})}
			c := s.dial(s.Listen(policy.FaceProxy)).send("CONNECT " + tt.host + ":22 HTTP/1.1\r\n\r\n")
			if tt.status == 200 {
				c.send("\x00").expect("HTTP/1.1 200 OK\r\n\r\n\x00")
			} else {
				c.expectResponse(tt.status, "private")
			}
			s.expectCalls(tt.calls...)
		})
	}
}
