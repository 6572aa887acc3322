package netdoor

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/netclass"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
)

// localLookupTimeout is short, since behind a proxy outside names often do not resolve.
const localLookupTimeout = 2 * time.Second

// gatewayFor returns the target as a gateway, if it carries the site.
func gatewayFor(target Target, grant sitetable.Grant) (Gateway, bool) {
	gateway, ok := target.(Gateway)
	if !ok || grant.Host.IsLocalhost() {
		return nil, false
	}
	var address netip.Addr
	if given := grant.Addresses(); given != nil {
		address = given[0]
	}
	return gateway, gateway.Carries(grant.Host.String(), address, grant.Port)
}

// checkForGateway makes the address checks that are left when a proxy dials, and returns what
// to ask it for. An address that the policy gives is checked and sent. A name that
// only a wildcard allows is refused if this host resolves it to any address that
// the rows do not reach; the proxy may still resolve it otherwise.
func checkForGateway(ctx context.Context, target Target, grant sitetable.Grant) (authority string, _ sitetable.Grant, _ *refusal) {
	if given := grant.Addresses(); given != nil {
		kept, no := reachable(grant, given)
		if no != nil {
			return "", grant, no
		}
		return netip.AddrPortFrom(kept[0], grant.Port).String(), grant.At(kept[0]), nil
	}
	if grant.Reach() == netclass.Public {
		ctx, cancel := context.WithTimeout(ctx, localLookupTimeout)
		defer cancel()
		seen, _ := target.Resolve(ctx, grant.Host.String()) // only the proxy need know the name
		for _, addr := range seen {
			if _, no := reachable(grant, []netip.Addr{addr}); no != nil {
				return "", grant, no
			}
		}
	}
	return grant.Resource(), grant, nil
}

// signForProxy checks a plain request's host, and adds the proxy's credentials.
func (g *gate) signForProxy(r *http.Request, grant sitetable.Grant) error {
	if r.Method == http.MethodTrace {
		return &refusal{status: http.StatusForbidden, reason: "a proxy would answer TRACE with its own credentials", row: grant.Row()}
	}
	if _, _, no := checkForGateway(r.Context(), g.target, grant); no != nil {
		return no
	}
	r.Host = strings.TrimSuffix(grant.Resource(), ":80") // the proxy dials the port that it is told
	user, err := g.target.(Gateway).Credentials(r.Context())
	if user == nil || err != nil {
		return err
	}
	password, _ := user.Password()
	pair := user.Username() + ":" + password
	g.sentToProxy.Add(pair)
	r.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)))
	return nil
}

// screenProxy cleans the replies that may be the proxy's own pages, which can quote the request.
func (g *gate) screenProxy(r *http.Response) error {
	switch {
	case r.StatusCode == http.StatusProxyAuthRequired:
		return errors.New("the proxy answered 407 Proxy Authentication Required")
	case r.StatusCode >= http.StatusMultipleChoices:
		return g.sentToProxy.Page(r)
	}
	return nil
}
