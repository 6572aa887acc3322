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
// that it checked. It reads a TLS hello's SNI and each plain request's Host.
//
// It decrypts only where a row needs that: for a secret, a path, methods, a size
// or a count, and to record or replay. There it answers the app with a certificate
// of the session's, and is itself the client that verifies the real server.
package netdoor

import (
	"context"
	"crypto/x509"
	_ "embed"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	nethost "github.com/sharness-ai/sharness-go/packages/net/host"
	"github.com/sharness-ai/sharness-go/packages/net/internal/issuer"
	"github.com/sharness-ai/sharness-go/packages/net/internal/recording"
	"github.com/sharness-ai/sharness-go/packages/net/internal/scrub"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

var (
	//go:embed ACCEPTS.json
	accepts []byte
	//go:embed EMITS.json
	emits []byte
	//go:embed vectors/net.json
	vectors []byte
)

// Main is the program sharness-ai-net, which calls a door or starts a target's program.
func Main() {
	door.Door{Name: "sharness.net", Accepts: accepts, Emits: emits, Vectors: vectors}.Main()
}

// New returns the node of a target that has no rows of its own, given its name,
// mode and EMITS.json.
func New(name string, mode policy.Mode, emits []byte, target Target) door.Door {
	return Opening(name, mode, emits, func(*door.Setup) (Target, error) { return target, nil })
}

// Opening is like [New] for a target that is set up by rows. open takes those out
// of the setup's policy, and the door refuses any other that it cannot hold.
func Opening(name string, mode policy.Mode, emits []byte, open func(*door.Setup) (Target, error)) door.Door {
	return door.Door{
		Name: name, Mode: mode, Accepts: accepts, Emits: emits, Vectors: vectors, Settings: []policy.Op{netsite.OpAsk},
		CheckExtra: startup.CheckExtra[nethost.Config],
		Open: func(setup door.Setup) (door.Service, error) {
			target, err := open(&setup)
			if err != nil {
				return door.Service{}, err
			}
			g, err := newGate(setup, target)
			if err != nil {
				return door.Service{}, err
			}
			return door.Service{
				Routes: map[policy.Op]door.Handler{"check": g.check, "fetch": g.fetch, "send": g.send},
				Faces: map[policy.Face]door.Face{
					policy.FaceDNS:   g.serveDNS,
					policy.FaceSites: g.face((*clientConn).site),
					policy.FaceProxy: g.face((*clientConn).proxy),
				},
			}, nil
		},
	}
}

func newGate(setup door.Setup, target Target) (*gate, error) {
	record := setup.TakeRows(netsite.OpRecord)
	tables, err := sitetable.Compile(setup.Policy.Rows)
	if err != nil {
		return nil, err
	}
	web := nethost.WebOf(setup.Extra)
	g := &gate{
		tables: tables, views: newViews(tables, web.Learning), target: target, audit: setup.Audit, asker: newAsker(setup.Ask),
		open: make(slots, maxConnections), read: make(slots, maxRead), requests: make(slots, maxRead), wide: make(slots, maxWide),
		issuer: issuer.New(web.Issuer), roots: sync.OnceValue(func() *x509.CertPool { return TrustStore(setup) }),
		standIns: setup.StandIns, secret: setup.Secret, sent: map[string]*scrub.Set{},
	}
	if web.Issuer.CA != "" {
		debug.SetGCPercent(gcPercent)
	}
	g.streams = g.newUpstream(context.Background())
	for name := range g.standIns {
		g.sent[name] = new(scrub.Set)
	}
	g.simulator, _ = target.(Simulator)
	if len(record) == 0 {
		return g, nil
	} else if len(record) > 1 || record[0].Where != nil || g.simulator != nil {
		return nil, fmt.Errorf("cannot hold the row %q: a live target records to one file, with no condition", record[0])
	}
	file, err := recording.Open(setup, record[0])
	if err == nil {
		g.recorder, err = recording.NewRecorder(file)
	}
	return g, err
}

// TrustStore returns the roots that servers are verified against: the system's, and the caller's own.
func TrustStore(setup door.Setup) *x509.CertPool {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	pool.AppendCertsFromPEM([]byte(nethost.WebOf(setup.Extra).Roots))
	return pool
}
