package netsite

import (
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Operations of the rows about sites.
const (
	OpTLS     policy.Op = "tls"     // TLS, with the site's name as its SNI
	OpHTTP    policy.Op = "http"    // plain HTTP, with the site's name as every Host
	OpTCP     policy.Op = "tcp"     // anything, but TLS and HTTP are checked as above
	OpResolve policy.Op = "resolve" // pins the resource, a host, to [Where.Address]
)

// Operations of the net door's rows that choose its way out, and grant nothing.
const (
	OpProxy   policy.Op = "proxy"    // the resource is an upstream proxy's URL, and [Where.Secret] its credentials
	OpNoProxy policy.Op = "no_proxy" // the resource is reached without the proxy
	OpRecord  policy.Op = "record"   // HTTP traffic is written to the file that is the resource
	OpReplay  policy.Op = "replay"   // HTTP traffic is answered from that file
)

// ReplayStandIn is what the variable of a secret holds while a recording is replayed.
const ReplayStandIn = "replayed_session_stand_in"

// IsSetting reports whether a net door's row with this op is about something
// other than a site.
func IsSetting(op policy.Op) bool {
	return slices.Contains([]policy.Op{OpResolve, OpProxy, OpNoProxy, OpRecord, OpReplay}, op)
}

// DownloadMethods returns the methods that a registry's group allows on its sites.
func DownloadMethods() []string { return []string{"GET", "HEAD"} }

// InspectedHosts returns the hosts, patterns among them, on which a net door with
// these rows ends TLS to read the requests of the app, and of the role that runs commands.
func InspectedHosts(rows []policy.Row, commands string) (hosts []string) {
	all := slices.ContainsFunc(rows, func(r policy.Row) bool { return r.Op == OpRecord || r.Op == OpReplay })
	for _, row := range rows {
		if row.For() != policy.RoleApp && row.Subject != commands || !all && row.Where == nil && !strings.Contains(row.Resource, "/") {
			continue
		}
		if site, err := Of(row); err == nil && site.Op != OpHTTP {
			hosts = append(hosts, site.Host)
		} else if site, err := Asked(row); err == nil && all && site.Op != OpHTTP {
			hosts = append(hosts, site.Host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// ProxyVariables point programs at [FaceProxy], which is the only face that a remote door has for sites.
func ProxyVariables() []string {
	const proxy, direct = "=http://" + policy.ProxyAddress, "=localhost,127.0.0.1,::1"
	return []string{"HTTP_PROXY" + proxy, "HTTPS_PROXY" + proxy, "NO_PROXY" + direct, "http_proxy" + proxy, "https_proxy" + proxy, "no_proxy" + direct}
}
