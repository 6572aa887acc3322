package policy

import (
	"slices"
	"strings"
)

// Operations of the net door's rows that choose its way out, and grant nothing.
const (
	OpProxy   Op = "proxy"    // the resource is an upstream proxy's URL, and [Where.Secret] its credentials
	OpNoProxy Op = "no_proxy" // the resource is reached without the proxy
	OpRecord  Op = "record"   // HTTP traffic is written to the file that is the resource
	OpReplay  Op = "replay"   // HTTP traffic is answered from that file
)

// ReplayStandIn is what the variable of a secret holds while a recording is replayed.
const ReplayStandIn = "replayed_session_stand_in"

// IsNetSetting reports whether a net door's row with this op is about something
// other than a site.
func (op Op) IsNetSetting() bool {
	return slices.Contains([]Op{OpResolve, OpProxy, OpNoProxy, OpRecord, OpReplay}, op)
}

// DownloadMethods returns the methods that a registry's group allows on its sites.
func DownloadMethods() []string { return []string{"GET", "HEAD"} }

// InspectedHosts returns the hosts, patterns among them, on which a net door with
// these rows ends TLS to read the requests of the app, and of the role that runs commands.
func InspectedHosts(rows []Row, commands string) (hosts []string) {
	all := slices.ContainsFunc(rows, func(r Row) bool { return r.Op == OpRecord || r.Op == OpReplay })
	for _, row := range rows {
		if row.For() != RoleApp && row.Subject != commands || !all && row.Where == nil && !strings.Contains(row.Resource, "/") {
			continue
		}
		if site, err := row.Site(); err == nil && site.Op != OpHTTP {
			hosts = append(hosts, site.Host)
		} else if site, err := row.Asked(); err == nil && all && site.Op != OpHTTP {
			hosts = append(hosts, site.Host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
