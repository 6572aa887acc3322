// Package issuer makes the certificates with which the door answers for a site.
package issuer

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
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
	// A certificate is short-lived, as some clients demand, and made again halfway.
	lifetime   = 30 * 24 * time.Hour
	clockSlack = 24 * time.Hour
	maxKept    = 1024
)

// Issuer is safe for concurrent use. It does no work before its first certificate.
type Issuer struct {
	authority func() (tls.Certificate, error)

	mu   sync.Mutex
	kept map[sitetable.Host]*tls.Certificate
}

// New takes what nethost.MintIssuer made.
func New(p identity.PEM) *Issuer {
	return &Issuer{kept: map[sitetable.Host]*tls.Certificate{}, authority: sync.OnceValues(func() (tls.Certificate, error) {
		if p.Key == "" {
			return tls.Certificate{}, errors.New("the launcher gave the door no authority")
		}
		return tls.X509KeyPair([]byte(p.Cert), []byte(p.Key))
	})}
}

// For returns a certificate for one host alone, so that no client reuses the connection for another.
func (i *Issuer) For(host sitetable.Host) (*tls.Certificate, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if cert := i.kept[host]; cert != nil && time.Until(cert.Leaf.NotAfter) > lifetime/2 {
		return cert, nil
	}
	cert, err := i.issue(host)
	if err != nil {
		return nil, err
	}
	if len(i.kept) == maxKept {
		clear(i.kept)
	}
	i.kept[host] = cert
	return cert, nil
}

func (i *Issuer) issue(host sitetable.Host) (*tls.Certificate, error) {
	authority, err := i.authority()
	if err != nil {
		return nil, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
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
	der, err := x509.CreateCertificate(rand.Reader, leaf, authority.Leaf, key.Public(), authority.PrivateKey)
	if err == nil {
		leaf, err = x509.ParseCertificate(der)
	}
	return &tls.Certificate{Certificate: [][]byte{der, authority.Certificate[0]}, PrivateKey: key, Leaf: leaf}, err
}
