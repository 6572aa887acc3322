package netdoor

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
)

// check answers POST /v0/check from the rows alone. It neither resolves nor dials.
func (g *gate) check(_ context.Context, r *door.Request) (door.Reply, error) {
	var question struct {
		Site    string `json:"site"`
		Method  string `json:"method"`
		Address string `json:"address"`
	}
	if err := json.Unmarshal(r.JSON, &question); err != nil {
		return door.Reply{}, wire.Reject(http.StatusBadRequest, "the body is malformed")
	}
	site, err := netsite.Parse(question.Site)
	host, ok := sitetable.ParseHost(site.Host)
	if err != nil || !ok {
		return door.Reply{}, wire.Reject(http.StatusBadRequest, "the site must be one host, as host, host:port or a URL without a query or dot segments")
	}
	r.Resource = host.Resource(site.Port)
	c := call{grant: g.tables.For(r.Subject).Lookup(host, site.Port), op: site.Op, target: cmp.Or(site.Path, "/")}
	no := c.decide(c.interpretations(cmp.Or(question.Method, http.MethodGet), nil))
	grant := c.grant
	if no != nil {
		return door.Reply{}, no.verdict()
	}
	addresses := grant.Addresses()
	if question.Address != "" && addresses == nil {
		addr, err := netip.ParseAddr(question.Address)
		if err != nil {
			return door.Reply{}, wire.Reject(http.StatusBadRequest, "the address is not an IP address")
		}
		addresses = []netip.Addr{addr}
	}
	if addresses != nil {
		addresses, no = reachable(grant, addresses)
		if no != nil {
			return door.Reply{}, no.verdict()
		}
		grant = grant.At(addresses[0])
	}
	return door.JSON(http.StatusOK, door.Verdict{Allowed: true, Status: http.StatusOK, Row: grant.Row()})
}
