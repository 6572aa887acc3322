// Package netdoor is sharness.net: the only way from a sandbox to the network.
//
// A target's module supplies a [Target] and calls [New]. The door does the rest.
// Inside the app's network namespace it shows three plain faces, decided by the
// same rows:
//
//	dns    gives each allowed name an address in 127/8, and never forwards
//	sites  takes connections to those addresses, so programs need no proxy setting
//	proxy  CONNECT and HTTP, for programs that have one
//
// It resolves a name itself, checks the addresses, and has the target dial one
// that it checked. It reads a TLS hello's SNI and each plain request's Host, and
// never decrypts.
package netdoor

import (
	"context"
	_ "embed"
	"net"
	"net/netip"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/net/internal/rules"
	"github.com/sharness-ai/sharness-go/packages/net/internal/stubdns"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

var (
	//go:embed ACCEPTS.json
	accepts []byte
	//go:embed vectors/net.json
	vectors []byte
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

// New returns the node of a target, given its name, mode and EMITS.json.
func New(name string, mode policy.Mode, emits []byte, target Target) door.Door {
	return door.Door{
		Name: name, Mode: mode, Accepts: accepts, Emits: emits, Vectors: vectors,
		Open: func(setup door.Setup) (door.Service, error) {
			g, err := newGate(setup, target)
			if err != nil {
				return door.Service{}, err
			}
			return door.Service{
				Routes: map[policy.Op]door.Handler{"check": g.check},
				Faces: map[policy.Face]door.Face{
					policy.FaceDNS:   g.serveDNS,
					policy.FaceSites: g.face((*visit).site),
					policy.FaceProxy: g.face((*visit).proxy),
				},
			}, nil
		},
	}
}

func newGate(setup door.Setup, target Target) (*gate, error) {
	tables, err := rules.Compile(setup.Policy.Rows)
	if err != nil {
		return nil, err
	}
	app := tables.For(policy.RoleApp)
	return &gate{
		tables: tables, app: app, book: stubdns.NewBook(app), target: target, audit: setup.Audit,
		slots: make(chan struct{}, maxConnections),
	}, nil
}
