package sitetable

import (
	"net/netip"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/netclass"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Grant is the rows that cover a host and port. It narrows as the protocol and
// the address become known, so that one and the same row must allow both. The
// zero value allows nothing.
type Grant struct {
	Host  Host
	Port  uint16
	pins  []netip.Addr
	rules []rule
	// constraints bear on a request whichever row allows it.
	constraints []rule
}

// Allowed reports whether any row is left.
func (g Grant) Allowed() bool { return len(g.rules) > 0 }

// Resource returns "host:port".
func (g Grant) Resource() string { return g.Host.Resource(g.Port) }

// Row names the most specific row left, if any.
func (g Grant) Row() string {
	if !g.Allowed() {
		return ""
	}
	return g.rules[0].row
}

// Rows returns those that are left, the most specific first.
func (g Grant) Rows() (rows []policy.Row) {
	for _, r := range g.rules {
		rows = append(rows, r.source)
	}
	return rows
}

// LimitRows returns the rows whose sizes or counts bear on a path.
func (g Grant) LimitRows(path string) (rows []policy.Row) {
	for _, r := range g.constraints {
		if r.limits != nil && r.site.CoversPath(path) {
			rows = append(rows, r.source)
		}
	}
	return rows
}

// Speaking keeps the rows that allow a protocol.
func (g Grant) Speaking(op policy.Op) Grant {
	if len(g.constraints) > 0 {
		g.constraints = slices.DeleteFunc(slices.Clone(g.constraints), func(r rule) bool { return !r.speaks(op) })
	}
	return g.keep(func(r rule) bool { return r.speaks(op) })
}

// At keeps the rows that reach an address.
func (g Grant) At(addr netip.Addr) Grant {
	if slices.Contains(g.pins, addr) {
		return g
	}
	class := netclass.Classify(addr)
	return g.keep(func(r rule) bool { return class <= r.reach })
}

func (g Grant) keep(wanted func(rule) bool) Grant {
	unwanted := func(r rule) bool { return !wanted(r) }
	if slices.ContainsFunc(g.rules, unwanted) {
		g.rules = slices.DeleteFunc(slices.Clone(g.rules), unwanted)
	}
	return g
}

// Addresses returns the host's addresses if no resolver has a say in them.
func (g Grant) Addresses() []netip.Addr {
	switch {
	case g.pins != nil:
		return slices.Clone(g.pins)
	case !g.Host.IsName():
		return []netip.Addr{g.Host.addr}
	case g.Host.IsLocalhost():
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	return nil
}

// HintFor returns the flag that would let an allowed grant reach addr, if one would.
func (g Grant) HintFor(addr netip.Addr) string {
	switch class := netclass.Classify(addr); {
	case class == netclass.Unusable || !g.Allowed():
		return ""
	case class == netclass.Local && g.Host.IsName() && !g.Host.IsLocalhost():
		return "--resolve " + g.Host.text + "=" + HostAt(addr).text
	}
	return g.Host.Hint(g.Port, g.rules[0].site.Op)
}

// Exact reports whether a row spells out the host, with no wildcard.
func (g Grant) Exact() bool { return g.Allowed() && g.rules[0].reach > netclass.Public }
