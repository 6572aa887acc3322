package nethost

import (
	"crypto/x509"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/identity"
)

// MintIssuer makes the authority with which a net door answers for the hosts whose
// requests it reads: names, "*.suffix", addresses, or "*" for any. CA is the root
// for the app to trust, whose key is dropped. Cert and Key are the door's. Both
// certificates carry the name constraints, since some clients ignore a root's.
func MintIssuer(session string, hosts []string) (identity.PEM, error) {
	root, issuer := constrained(session+" sites", hosts), constrained(session+" net door", hosts)
	root.MaxPathLen, issuer.MaxPathLenZero = 1, true
	authority, err := identity.Sign(root, nil)
	if err != nil {
		return identity.PEM{}, err
	}
	return identity.SignPEM(issuer, authority)
}

func constrained(name string, hosts []string) *x509.Certificate {
	cert := identity.SigningTemplate(name)
	if slices.Contains(hosts, "*") {
		return cert
	}
	if loopback := []string{"localhost", "127.0.0.1", "::1"}; slices.ContainsFunc(hosts, func(h string) bool { return slices.Contains(loopback, h) }) {
		hosts = slices.Concat(hosts, loopback)
	}
	for _, host := range hosts {
		if addr, err := netip.ParseAddr(host); err == nil {
			cert.PermittedIPRanges = append(cert.PermittedIPRanges, &net.IPNet{IP: addr.AsSlice(), Mask: net.CIDRMask(addr.BitLen(), addr.BitLen())})
		} else {
			cert.PermittedDNSDomains = append(cert.PermittedDNSDomains, strings.TrimPrefix(host, "*."))
		}
	}
	// A kind of name without any constraint would be unlimited.
	if cert.PermittedDNSDomains == nil {
		cert.PermittedDNSDomains = []string{"invalid"}
	}
	if cert.PermittedIPRanges == nil {
		cert.PermittedIPRanges = []*net.IPNet{{IP: make(net.IP, net.IPv4len), Mask: net.CIDRMask(32, 32)}}
	}
	cert.PermittedDNSDomainsCritical = true
	return cert
}
