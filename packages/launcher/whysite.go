package launcher

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// loopback is in the order in which the net door tries the spellings.
var loopback = []string{"localhost", "127.0.0.1", "::1"}

// WhySite answers for a connection. It looks no name up, so where the verdict
// depends on the address, Reason says so.
func (r *Report) WhySite(want policy.Site) Answer {
	rows := r.Rows()
	spelled := spellings(want, rows)
	if len(spelled) > 0 {
		want.Host = spelled[0]
	}
	a := qualify(decideSite(want, rows), want, rows)
	if len(spelled) > 1 {
		a.Reason = strings.TrimPrefix(a.Reason+", and only the rows of "+strings.Join(spelled, " or of ")+" count, by the address that the client picks", ", and ")
	}
	return a
}

// spellings returns the ways in which the app's rows write a loopback host on
// want's port. The net door takes the rows of the first.
func spellings(want policy.Site, rows []chain.Row) (found []string) {
	for _, host := range append([]string{want.Host}, loopback...) {
		written := slices.ContainsFunc(rows, func(row chain.Row) bool {
			site, err := row.Site()
			return err == nil && site.Host == host && site.Port == want.Port && grantsRequests(row, site, site)
		})
		if written && sameHost(host, want.Host) && !slices.Contains(found, host) {
			found = append(found, host)
		}
	}
	return found
}

func decideSite(want policy.Site, rows []chain.Row) Answer {
	a := Answer{Op: want.Op, Reason: "no row lists it", Grantable: true}
	for i, row := range rows {
		if !a.Allowed && asksAbout(row, want) {
			a.Reason = "no row lists it, so a connection waits for `sharness-ai approve`"
		}
		if port, err := row.Port(); err == nil && row.Op == policy.OpConnect && row.Subject == "" && port == int(want.Port) {
			return Answer{Op: want.Op, Allowed: true, Row: &rows[i]}
		}
		site, err := row.Site()
		if err != nil || !grantsRequests(row, site, want) || site.Port != want.Port || site.Op != want.Op && site.Op != policy.OpTCP && want.Op != policy.OpTCP {
			continue
		}
		suffix, wildcard := strings.CutPrefix(site.Host, "*")
		switch {
		case site.Host == want.Host:
			return Answer{Op: want.Op, Allowed: true, Row: &rows[i]}
		case wildcard && strings.HasSuffix(want.Host, suffix) && mayBePublic(want.Host):
			a = Answer{Op: want.Op, Allowed: true, Row: &rows[i], Reason: "if its address is public"}
		}
	}
	return a
}

func asksAbout(row chain.Row, want policy.Site) bool {
	site, err := row.Asked()
	suffix, wildcard := strings.CutPrefix(site.Host, "*")
	return err == nil && row.Subject == "" && (site.Port == 0 || site.Port == want.Port) && mayBePublic(want.Host) &&
		(site.Host == want.Host || wildcard && strings.HasSuffix(want.Host, suffix))
}

func mayBePublic(host string) bool {
	addr, err := netip.ParseAddr(host)
	return err != nil && host != "localhost" || addr.IsGlobalUnicast() && !addr.IsPrivate()
}

func sameHost(a, b string) bool {
	return a == b || slices.Contains(loopback, a) && slices.Contains(loopback, b)
}
