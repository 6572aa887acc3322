package learn

import (
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/netclass"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/attempt"
)

// IsSite reports whether a refusal is of a site that no row names, and so is one
// that [Propose] speaks of.
func IsSite(doors policy.Vocabularies, e audit.Entry) bool {
	_, ok := siteOf(doors, e)
	return ok
}

func siteOf(doors policy.Vocabularies, e audit.Entry) (netsite.Site, bool) {
	text, hinted := strings.CutPrefix(e.Hint, "--sites ")
	site, err := netsite.Parse(text)
	byApp := e.Subject == policy.RoleApp || e.Subject == doors.CommandsDoor()
	return site, hinted && err == nil && byApp && policy.Within(e.Role, doors.SitesDoor()) && strings.HasSuffix(e.Row, "default deny")
}

// maxRefusals is how many a launch returns.
const maxRefusals = 100

func (p *proposer) addSites() {
	rows := p.Launch.Chain.Rows()
	var looked []netsite.Site
	connected := map[string]bool{}
	for _, e := range p.Result.Refused {
		if site, ok := siteOf(p.Launch.Chain.Doors(), e); ok && e.Op == netsite.OpResolve {
			looked = append(looked, site)
		} else if ok {
			connected[site.Host] = true
			p.addSite(site, rows)
		}
	}
	for _, site := range looked { // a name that was only looked up has no port but the usual one
		if !connected[site.Host] {
			p.addSite(site, rows)
		}
	}
	for _, a := range p.Result.Attempts {
		if site, ok := siteOfAddress(a); ok && !slices.ContainsFunc(rows, func(r chain.Row) bool { return reaches(r.Row, site) }) {
			p.addSite(site, rows)
		}
	}
	p.Incomplete = p.Incomplete || len(p.Result.Refused) >= maxRefusals
}

// siteOfAddress returns the site of a connection that the kernel refused before any door
// saw it. One to the loopback counts if the host has a server there.
func siteOfAddress(a attempt.Attempt) (_ netsite.Site, ok bool) {
	to, err := netip.ParseAddrPort(a.Path)
	if a.Kind != attempt.Connect || err != nil || to.Port() == 53 || to.Addr().IsUnspecified() {
		return netsite.Site{}, false
	}
	text := to.String()
	if to.Addr().IsLoopback() {
		text = fmt.Sprint("localhost:", to.Port())
		if to.Addr() != netip.IPv6Loopback() && to.Addr().String() != "127.0.0.1" || !hostListens(to.Port()) {
			return netsite.Site{}, false
		}
	}
	site, err := netsite.Parse(text)
	return site, err == nil
}

func hostListens(port uint16) bool {
	for table, digits := range map[string]int{"/proc/net/tcp": 8, "/proc/net/tcp6": 32} {
		text, _ := os.ReadFile(table) // absent without IPv6
		if strings.Contains(string(text), fmt.Sprintf(":%04X %0*d:0000 0A ", port, digits, 0)) {
			return true
		}
	}
	return false
}

func reaches(row policy.Row, want netsite.Site) bool {
	if port, err := row.Port(); err == nil {
		return port == int(want.Port)
	}
	site, err := netsite.Of(row)
	local := want.Host == "localhost" && (site.Host == "127.0.0.1" || site.Host == "::1")
	return err == nil && site.Port == want.Port && (site.Host == want.Host || local)
}

func (p *proposer) addSite(site netsite.Site, rows []chain.Row) {
	e := Entry{policy.OpConnect, site.String()}
	pinned := slices.ContainsFunc(rows, func(r chain.Row) bool { return r.Op == netsite.OpResolve && r.Resource == site.Host })
	addr, notAddress := netip.ParseAddr(site.Host)
	switch layers := p.forbiddingLayers(site.Row()); {
	case layers != "":
		p.withhold(e, layers)
	case notAddress == nil && netclass.Classify(addr) != netclass.Public:
		p.withhold(e, "the address is "+netclass.Classify(addr).String())
	case notAddress != nil && !pinned && isInside(site.Host):
		p.withhold(e, "the name is one of this machine or its network; if you mean it, add --sites "+e.Text)
	case p.has.Network != nil && slices.Contains(p.has.Network.Sites, e.Text):
		p.Known = true
	default:
		p.add(e)
	}
}

// isInside judges a name by its spelling. To resolve it would send the app's text out.
func isInside(host string) bool {
	last := host[strings.LastIndexByte(host, '.')+1:]
	return last == host || slices.Contains([]string{"localhost", "local", "localdomain", "internal", "intranet", "lan", "home", "corp", "arpa", "svc"}, last)
}
