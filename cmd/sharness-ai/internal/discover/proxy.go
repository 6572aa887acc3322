package discover

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	netrules "github.com/sharness-ai/sharness-go/packages/net/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// proxy names the caller's upstream proxy, if there is a site to reach through it.
// Credentials stay in the variable, which becomes a secret for the kms.
func (f *finder) proxy() (g policy.Grants, err error) {
	name, value := f.firstSet("https_proxy", "HTTPS_PROXY")
	if value == "" || !f.usesNetwork() {
		return g, nil
	}
	_, except := f.firstSet("no_proxy", "NO_PROXY")
	proxy := &netrules.Proxy{Except: strings.FieldsFunc(except, func(r rune) bool { return r == ',' || r == ' ' })}
	if slices.Contains(proxy.Except, "*") {
		return g, nil
	}
	proxy.Except = slices.DeleteFunc(proxy.Except, func(entry string) bool {
		unknown := netrules.CheckProxyException(entry) != nil
		if unknown {
			f.warn("%q in NO_PROXY is not a name, an address or a range, so it exempts nothing", entry)
		}
		return unknown
	})
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	u, err := url.Parse(value)
	if err == nil && strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment == "" {
		proxy.URL = u.Scheme + "://" + u.Host
	}
	if _, err := netrules.ParseProxy(proxy.URL); err != nil { // neither error may quote the variable
		return g, fmt.Errorf("%s is not http://[user:password@]host:port or the same with https; percent-encode a password's punctuation", name)
	}
	if u.User != nil {
		proxy.Secret = name
	}
	g.Network = new(policy.Network)
	netrules.ProxyKey.Set(&g.Network.Keys, proxy)
	return g, nil
}

func (f *finder) firstSet(names ...string) (name, value string) {
	for _, name := range names {
		if value := f.host.Getenv(name); value != "" {
			return name, value
		}
	}
	return "", ""
}

// usesNetwork reports whether the document has a site, and no replay.
func (f *finder) usesNetwork() (sites bool) {
	for _, fragment := range append([]policy.Fragment{{Grants: f.profile}}, f.intent.With...) {
		n, model := fragment.Network, llmrules.ModelKey.Get(fragment.Keys)
		if n != nil && netrules.ReplayKey.Get(n.Keys) != "" {
			return false
		}
		sites = sites || n != nil && len(n.Sites)+len(n.Requests) > 0 || len(fragment.Secrets) > 0 || model != nil && model.Upstreams != nil
	}
	return sites
}
