package netdoor

import (
	"context"
	"net/http"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	netrules "github.com/sharness-ai/sharness-go/packages/net/rules"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// tunnelOf returns the site of a fetch that is CONNECT to tcp://HOST:PORT. Only a
// door may ask that: nothing in its stream is checked, as the app's TLS and HTTP are.
func (g *gate) tunnelOf(subject string, f fetchHead) (grant sitetable.Grant, ok bool) {
	authority, isTCP := strings.CutPrefix(f.URL, "tcp://")
	host, port, ok := sitetable.ParseAuthority(authority)
	isDoor := subject != "" && subject != policy.RoleApp && !policy.Within(subject, netrules.CommandsRole)
	if !isDoor || f.Method != http.MethodConnect || !isTCP || !ok || port == 0 {
		return grant, false
	}
	return g.tables.For(subject).Lookup(host, port), true
}

// tunnel answers with the connection itself.
func (g *gate) tunnel(ctx context.Context, grant sitetable.Grant) (door.Reply, error) {
	limited := grant.Limited()
	grant, no := permit(grant, netsite.OpTCP)
	switch {
	case no != nil:
		return door.Reply{}, no.verdict()
	case limited, g.simulator != nil:
		no = &refusal{status: http.StatusForbidden, reason: "a row limits this site's requests, or a twin answers them, so it takes only HTTP", row: grant.Row()}
		return door.Reply{}, no.verdict()
	}
	conn, _, no := reach(ctx, g.target, grant)
	if no != nil {
		return door.Reply{}, no.verdict()
	}
	return door.Reply{Status: http.StatusSwitchingProtocols, Tunnel: conn}, nil
}
