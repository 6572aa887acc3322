// Package proxy is sharness.net.proxy: the net door behind a company's HTTP proxy.
//
// The proxy resolves and dials, so the door's address checks are fewer than on
// the host's own network. Sites that a no_proxy row covers, and the host's own
// loopback, are dialled directly with every check.
package proxy

import (
	"context"
	"crypto/x509"
	_ "embed"
	"fmt"
	"net/netip"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/netclass"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	netdoor "github.com/sharness-ai/sharness-go/packages/net"
	netrules "github.com/sharness-ai/sharness-go/packages/net/rules"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

//go:embed EMITS.json
var emits []byte

// Door returns the node. Without a proxy row it reaches only what is exempt from the proxy.
func Door() door.Door { return netdoor.Opening("sharness.net.proxy", policy.Live, emits, open) }

// gateway is a [netdoor.Gateway].
type gateway struct {
	netdoor.Network
	// at is the proxy. It is zero if no row names one.
	at         netsite.Site
	secretName string
	exempt     []exemption

	secret func(ctx context.Context, name string) ([]byte, error)
	roots  func() *x509.CertPool
}

func open(setup *door.Setup) (netdoor.Target, error) {
	g := &gateway{
		Network: netdoor.NewNetwork(), secret: setup.Secret, roots: sync.OnceValue(func() *x509.CertPool { return netdoor.TrustStore(*setup) }),
	}
	for i, row := range setup.TakeRows(netsite.OpProxy) {
		var err error
		if g.at, err = netrules.ParseProxy(row.Resource); err != nil {
			return nil, fmt.Errorf("cannot hold the proxy row: %w", err)
		}
		g.secretName = row.Conditions().Secret
		if i > 0 || row.Subject != "" || row.Where.Only("secret") != nil {
			return nil, fmt.Errorf("cannot hold the row %q: there is one proxy for every role, and its only condition is a secret", row)
		}
	}
	for _, row := range setup.TakeRows(netsite.OpNoProxy) {
		if row.Subject != "" || row.Where != nil {
			return nil, fmt.Errorf("cannot hold the row %q: it takes no subject or condition", row)
		}
		g.exempt = append(g.exempt, parseExemption(row.Resource))
	}
	return g, nil
}

// Carries keeps a loopback or link-local address from a proxy on another machine,
// where it would mean that machine's.
func (g *gateway) Carries(host string, address netip.Addr, port uint16) bool {
	if at, _ := sitetable.ParseHost(g.at.Host); address.IsValid() && netclass.Classify(address) == netclass.Local && !at.IsLocalhost() {
		return false
	}
	for _, e := range g.exempt {
		if e.covers(host, address, port) {
			return false
		}
	}
	return true
}
