package door

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/contract"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// host is what a node runs under: a launcher, or its own serve command.
type host struct {
	config startup.Config
	// remoteServer is set for a node that serves other machines.
	remoteServer *remoteServer
	private      []string // see [Setup.Private]
	audit        func(audit.Entry) error
	ask          func(context.Context, approval.Question) bool
	// dialer is needed only if the configuration has calls.
	dialer func(role string) wire.Dialer
	start  func(context.Context, string, startup.Command) (*startup.Process, error)
}

// open returns a server that lives until ctx ends or it is stopped.
func (d Door) open(ctx context.Context, h host) (*server, error) {
	if d.Open == nil {
		return nil, fmt.Errorf("%s is a door without a target; start one of its targets", d.Name)
	}
	hello, contract, err := d.describe()
	if err != nil {
		return nil, err
	}
	if d.CheckExtra == nil {
		d.CheckExtra = startup.CheckExtra[struct{}]
	}
	if err := d.CheckExtra(h.config.Extra); err != nil {
		return nil, err
	}
	shown := h.config.Policy
	shown.Rows = slices.DeleteFunc(slices.Clone(shown.Rows), func(r policy.Row) bool { return slices.Contains(d.Settings, r.Op) })
	for _, row := range shown.Rows {
		if len(contract.Ops) == 0 {
			return nil, fmt.Errorf("%s takes no rows, and was given %q", d.Name, row)
		} else if row.Op != policy.OpAny && !slices.Contains(contract.Ops, row.Op) {
			return nil, fmt.Errorf("%s cannot hold the row %q: its ops are * and %v", d.Name, row, contract.Ops)
		}
	}
	s := &server{hello: hello, contract: contract, role: h.config.Role, audit: h.audit, routes: map[policy.Op]Handler{}}
	if err := h.secure(s); err != nil {
		return nil, err
	}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	setup := Setup{Root: h.config.Root, Private: h.private, Policy: h.config.Policy, Ask: h.ask, Audit: func(e audit.Entry) { _ = s.record(e) }}
	setup.Extra = h.config.Extra
	if h.config.Commands != nil {
		setup.Start = h.start
	}
	setup.StandIns, setup.Manifest = h.config.StandIns, h.config.Manifest
	if err := h.connect(&setup); err != nil {
		s.stop(err)
		return nil, err
	}
	service, err := d.Open(setup)
	if err == nil {
		err = service.covers(contract)
	}
	if err != nil {
		s.stop(err)
		return nil, err
	}
	maps.Copy(s.routes, service.Routes)
	s.faces, s.close = service.Faces, service.Close
	s.addCommonRoutes(d.Accepts, shown)
	s.http = wire.NewServer(s.ctx, s, new(atomic.Int64), func(reason string) { _ = s.record(audit.Entry{Op: "connect", Resource: s.role, Reason: reason}) })
	return s, nil
}

func (s Service) covers(c *contract.Contract) error {
	for _, route := range c.Routes {
		if s.Routes[route.Op] == nil {
			return fmt.Errorf("the route %q of ACCEPTS.json has no handler", route.Op)
		}
	}
	for _, face := range c.Faces {
		if s.Faces[face] == nil {
			return fmt.Errorf("the face %q of ACCEPTS.json has no handler", face)
		}
	}
	return nil
}

// secure gives the server its identity: the session's, or an outside issuer's.
func (h host) secure(s *server) error {
	if h.remoteServer != nil {
		s.guard, s.tls = &h.remoteServer.guard, h.remoteServer.guard.TLS()
		return nil
	}
	id, err := h.config.Identity.Parse()
	if err != nil {
		return fmt.Errorf("the node's identity: %w", err)
	}
	if name := id.Name(); name.Session != h.config.Session || name.Role != h.config.Role || name.Manifest != h.config.Manifest {
		return fmt.Errorf("the node's certificate is for another session, role or manifest: %s, %s, %s", name.Session, name.Role, name.Manifest)
	}
	s.tls = id.Server(h.config.Peers...)
	return nil
}
