// Package issuer makes the certificates with which the door answers for a site.
package issuer

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
)

const (
	// A certificate is short-lived, as some clients demand.
	lifetime   = 30 * 24 * time.Hour
	clockSlack = 24 * time.Hour
)

// Issuer is safe for concurrent use. It does no work before its first certificate.
type Issuer struct {
	authority func() (tls.Certificate, error)
}

// New takes what nethost.MintIssuer made.
func New(p identity.PEM) *Issuer {
	return &Issuer{authority: sync.OnceValues(func() (tls.Certificate, error) {
		if p.Key == "" {
			return tls.Certificate{}, errors.New("the launcher gave the door no authority")
		}
		return tls.X509KeyPair([]byte(p.Cert), []byte(p.Key))
	})}
}

// For returns a certificate for one host alone, so that no client reuses the connection for another.
func (i *Issuer) For(host sitetable.Host) (*tls.Certificate, error) {
	authority, err := i.authority()
	if err != nil {
		return nil, err
	}
	leaf := &x509.Certificate{
		Subject:   pkix.Name{Organization: []string{"SHarness"}},
		NotBefore: time.Now().Add(-clockSlack), NotAfter: time.Now().Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	switch {
	case host.IsLocalhost():
		leaf.DNSNames, leaf.IPAddresses = []string{"localhost"}, []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback}
	case host.IsName():
		leaf.DNSNames = []string{host.String()}
	default:
		leaf.IPAddresses = []net.IP{net.ParseIP(host.String())}
	}
	return identity.Sign(leaf, &authority)
}
