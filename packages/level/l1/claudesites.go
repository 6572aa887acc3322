package l1

import (
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// addSite opens a site to commands if the row says no more than a host and a port.
func (c *claudeSettings) addSite(s *source, row chain.Row) vocabulary.Verdict {
	site, err := netsite.Of(row.Row)
	switch {
	case err != nil, row.Subject != "" && row.Subject != policy.RoleApp, row.Where != nil && row.Where.Secret != "":
		if err == nil && row.Where == nil {
			return vocabulary.Less("the site is not the app's own, so it is closed")
		}
		return s.needsSHarness(row)
	case site.Host == "*":
		return vocabulary.Less("the settings cannot open a port of every public host, so it is closed")
	case site.Path != "" || slices.ContainsFunc(s.rows, func(other chain.Row) bool { return qualifies(other, site) }):
		return vocabulary.Less("the settings cannot hold a path, a condition, a pin, a proxy or a recording, so the site is closed")
	}
	network := &c.Sandbox.Network
	network.AllowedDomains = add(network.AllowedDomains, site.Row().Resource)
	if strings.HasPrefix(site.Host, "*") {
		return vocabulary.More("a name that matches is not held to public addresses")
	}
	return vocabulary.AsWritten
}

// qualifies reports whether a row changes what a connection to a site may do, or where it goes.
func qualifies(row chain.Row, site netsite.Site) bool {
	overlaps := func(host string) bool {
		return host == site.Host || matches(host, site.Host) || matches(site.Host, host)
	}
	if other, err := netsite.Of(row.Row); err == nil {
		return row.Where != nil && row.Where.Secret == "" && other.Port == site.Port && overlaps(other.Host)
	}
	return row.Op == netsite.OpProxy || row.Op == netsite.OpReplay || row.Op == netsite.OpResolve && overlaps(row.Resource)
}

func matches(pattern, host string) bool {
	suffix, wildcard := strings.CutPrefix(pattern, "*")
	return wildcard && strings.HasSuffix(host, suffix)
}
