package netrules

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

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
func ParseProxy(text string) (netsite.Site, error) {
	if u, err := url.Parse(text); err == nil && u.User == nil && (u.Scheme == "http" || u.Scheme == "https") {
		if site, err := netsite.Parse(text); err == nil && site.Path == "" && !strings.Contains(site.Host, "*") {
			return site, nil
		}
	}
	return netsite.Site{}, errors.New("a proxy is http://host:port or https://host:port, with no user name, password or path")
}

// CheckProxyException refuses what cannot be an entry of [Proxy.Except].
func CheckProxyException(entry string) error {
	if entry != "*" && !policy.ConsistsOf(strings.TrimPrefix(entry, "*."), ".-_:/[]") {
		return errors.New("must be a name, an address or a range")
	}
	return nil
}

// checkSite accepts a site or the name of a group of them.
func checkSite(text string) error {
	if group, ok := strings.CutPrefix(text, "@"); ok {
		if name, mirror, found := strings.Cut(group, "="); policy.IsName(name) && !found {
			return nil
		} else if policy.IsName(name) {
			text = mirror
		}
	}
	_, err := netsite.Parse(text)
	return err
}

func checkProxy(c *policy.Checker, at string, p *Proxy) {
	_, err := ParseProxy(p.URL)
	c.Add(at+"/url", err)
	if p.Secret != "" {
		c.Add(at+"/secret", policy.CheckSecretName(p.Secret))
	}
	policy.Each(c, at+"/except", p.Except, CheckProxyException)
}

func checkRecording(c *policy.Checker, at, file string) { c.Add(at, policy.CheckPath(file)) }

func checkPins(c *policy.Checker, at string, pins map[string]string) {
	for _, host := range slices.Sorted(maps.Keys(pins)) {
		at := string(jsontext.Pointer(at).AppendToken(host))
		_, err := netsite.ParseHost(netsite.Fold(host))
		c.Require(err == nil && !strings.ContainsAny(host, "*[") && policy.CheckAddress(host) != nil, at, "must be one host name, without a port")
		c.Add(at, policy.CheckAddress(pins[host]))
	}
}
