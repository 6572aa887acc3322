package sitetable

import (
	"github.com/sharness-ai/sharness-go/packages/door/netclass"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func (t *Table) addAsk(row policy.Row) error {
	site, err := netsite.Asked(row)
	if err != nil {
		return err
	}
	if t.asks == nil {
		t.asks, t.askHosts = map[pattern][]rule{}, map[string]bool{}
	}
	at := pattern{site.Host, site.Port}
	t.asks[at], t.askHosts[site.Host] = append(t.asks[at], rule{site: site, reach: netclass.Public, row: row.String()}), true
	return nil
}

// Approved returns what g becomes if the person says yes, which is g itself if a
// row covers it already or none asks about it. A yes is worth a wildcard's row for
// the port's usual protocol: it reaches public and pinned addresses only.
func (t *Table) Approved(g Grant) Grant {
	if g.Allowed() || t.asks == nil {
		return g
	}
	usual, err := netsite.Parse(g.Resource())
	if err != nil {
		return g
	}
	approved := g
	for host := range g.Host.patterns {
		for _, port := range []uint16{g.Port, 0} {
			for _, r := range t.asks[pattern{host, port}] {
				if r.site.Op == netsite.OpTCP {
					r.site.Op = usual.Op
				}
				if r.site.Op == usual.Op || usual.Op == netsite.OpTCP {
					approved.rules = append(approved.rules, r)
				}
			}
		}
	}
	if known := g.Addresses(); known != nil && !approved.At(known[0]).Allowed() {
		return g
	}
	return approved
}
