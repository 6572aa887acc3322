package remote

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Guard admits the calls of other machines to one node.
type Guard struct {
	Self    *identity.Issued
	Callers []Caller
	Binding Binding
}

// TLS returns the node's settings. An identity that is no caller fails its handshake.
func (g *Guard) TLS() *tls.Config {
	return g.Self.Server(func(id string) error {
		if !slices.ContainsFunc(g.Callers, func(c Caller) bool { return c.Is(id) }) {
			return fmt.Errorf("%s is not among the callers", id)
		}
		return nil
	})
}

// Admit returns the role that a request is made as. It checks both identities again,
// since a connection outlives certificates and bundles. An error is a [wire.Verdict].
func (g *Guard) Admit(w http.ResponseWriter, r *http.Request) (role string, _ error) {
	w.Header().Set(headerChecked, "1")
	self, err := g.Self.Current()
	if err != nil {
		w.Header().Set("Connection", "close")
		return "", wire.Verdict{Status: http.StatusServiceUnavailable, Row: rowIdentity, Reason: "the node's own identity is expired or half written"}
	}
	peer, err := self.Verify(r.TLS.PeerCertificates, x509.ExtKeyUsageClientAuth)
	if err != nil {
		w.Header().Set("Connection", "close")
		return "", wire.Deny(rowIdentity, "%v", err)
	}
	role = r.Header.Get(headerRole)
	if !slices.ContainsFunc(g.Callers, func(c Caller) bool { return c.Is(peer) && slices.Contains(c.Roles, role) }) {
		return "", wire.Deny(rowEdge, "%s has no edge here as the role %.100q", peer, role).WithHint("add the role to that caller in the node's --config")
	}
	return role, g.Binding.check(r.Header)
}

func (b Binding) check(h http.Header) error {
	for _, p := range b.pins {
		if got := h.Get(p.header); got != p.value {
			return wire.Deny(rowBinding, "the node and the manifest differ in the %s: it has %s, but the manifest pins %.100q", p.what, p.value, got).
				WithHint("`sharness-ai manifest show` prints what the node must be served with")
		}
	}
	if got := policy.Hash(h.Get(headerManifest)); b.manifest != "" && (!got.Valid() || b.manifest != AnyManifest && got != b.manifest) {
		return wire.Deny(rowBinding, "the node serves the manifest %s, and the call is bound to %.100q", b.manifest, got).
			WithHint("put this manifest's hash in the node's --config")
	}
	return nil
}
