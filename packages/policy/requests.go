package policy

import (
	"errors"
	"net/url"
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

// IsNetSetting reports whether a net door's row with this op is about something
// other than a site.
func (op Op) IsNetSetting() bool {
	return slices.Contains([]Op{OpResolve, OpProxy, OpNoProxy, OpRecord, OpReplay}, op)
}

// Requests allows HTTP requests to a site, or beneath a URL's path, on conditions.
type Requests struct {
	Site    string   `json:"site"`
	Methods []string `json:"methods,omitzero"`
	// MaxBytes bounds one request's body, and Total those of all requests.
	MaxBytes *int64 `json:"max_bytes,omitzero"`
	Count    *Count `json:"count,omitzero"`
	Total    *Total `json:"total,omitzero"`
}

// DownloadMethods returns the methods that a registry's group allows on its sites.
func DownloadMethods() []string { return []string{"GET", "HEAD"} }

// Where returns the conditions as a row has them, or nil if there are none.
func (r Requests) Where() *Where {
	if r.Methods == nil && r.MaxBytes == nil && r.Count == nil && r.Total == nil {
		return nil
	}
	return &Where{Methods: r.Methods, MaxBytes: r.MaxBytes, Count: r.Count, Total: r.Total}
}

// Proxy is a company's proxy, through which the net door reaches the sites.
type Proxy struct {
	// URL is "http://host:port" or "https://host:port", without credentials.
	URL string `json:"url"`
	// Secret names the secret that holds "user:password", or a URL with those.
	Secret string `json:"secret,omitzero"`
	// Except lists what is reached directly, each as an entry of NO_PROXY.
	Except []string `json:"except,omitzero"`
}

// ParseProxy reads a proxy's URL. The error never quotes it, since it may have a password.
func ParseProxy(text string) (Site, error) {
	if u, err := url.Parse(text); err == nil && u.User == nil && (u.Scheme == "http" || u.Scheme == "https") {
		if site, err := ParseSite(text); err == nil && site.Path == "" && !strings.Contains(site.Host, "*") {
			return site, nil
		}
	}
	return Site{}, errors.New("a proxy is http://host:port or https://host:port, with no user name, password or path")
}

func (n *Network) checkHTTP(c *checker, at string) {
	for i, r := range n.Requests {
		at := index(at+"/requests", i)
		c.add(at+"/site", checkSite(r.Site))
		if where := r.Where(); where != nil {
			where.check(c, at)
		}
		c.require(r.Total == nil || r.Total.Field == "", at+"/total/field", "has no meaning here: the total is of bytes")
	}
	if p := n.Proxy; p != nil {
		_, err := ParseProxy(p.URL)
		c.add(at+"/proxy/url", err)
		if p.Secret != "" {
			c.add(at+"/proxy/secret", CheckSecretName(p.Secret))
		}
		each(c, at+"/proxy/except", p.Except, CheckProxyException)
	}
	if n.Record != "" {
		c.add(at+"/record", checkPath(n.Record))
	}
	if n.Replay != "" {
		c.add(at+"/replay", checkPath(n.Replay))
	}
}

// CheckProxyException refuses what cannot be an entry of [Proxy.Except].
func CheckProxyException(entry string) error {
	if entry != "*" && !consistsOf(strings.TrimPrefix(entry, "*."), ".-_:/[]") {
		return errors.New("must be a name, an address or a range")
	}
	return nil
}

func checkMethod(method string) error {
	if !consistsOf(method, "-") || method != strings.ToUpper(method) {
		return errors.New("a method is written in capitals, as GET is")
	}
	return nil
}

// InspectedHosts returns the hosts, patterns among them, on which a net door with
// these rows ends the app's TLS to read its requests.
func InspectedHosts(rows []Row) (hosts []string) {
	all := slices.ContainsFunc(rows, func(r Row) bool { return r.Op == OpRecord || r.Op == OpReplay })
	for _, row := range rows {
		if row.Subject != "" && row.Subject != RoleApp && row.Subject != RoleBash || !all && row.Where == nil && !strings.Contains(row.Resource, "/") {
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
