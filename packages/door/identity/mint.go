// Package identity mints a session's certificates and turns one into the TLS
// settings of either end of an edge.
//
// A certificate names its holder in the SAN URI spiffe://<session>/<role> and
// carries the manifest's hash as its subject's dnQualifier. There is no renewal
// and no revocation: the authority's key is dropped when [Mint] returns, and the
// certificates mean nothing once the session's processes have ended.
package identity

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"fmt"
	"net"
	"net/url"
	"time"

	"github.com/spiffe/go-spiffe/v2/spiffeid"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	lifetime = 10 * 365 * 24 * time.Hour
	// clockSlack keeps a session working when the clock is set back.
	clockSlack = 48 * time.Hour
)

var oidDNQualifier = asn1.ObjectIdentifier{2, 5, 4, 46}

// PEM is what one role holds: the session's authority, and its own certificate and key.
type PEM struct {
	CA   string `json:"ca"`
	Cert string `json:"cert"`
	Key  string `json:"key"`
}

// Mint makes a session's authority and one identity per role. The session's name
// is a SPIFFE trust domain: lower-case letters, digits, ".", "-" and "_".
func Mint(session string, manifest policy.Hash, roles ...string) (map[string]PEM, error) {
	domain, err := spiffeid.TrustDomainFromString(session)
	if err != nil {
		return nil, fmt.Errorf("the session name %q: %w", session, err)
	}
	if !manifest.Valid() {
		return nil, fmt.Errorf("%q is not a manifest's hash", manifest)
	}
	template := SigningTemplate(session)
	template.MaxPathLenZero = true
	authority, err := Sign(template, nil)
	if err != nil {
		return nil, err
	}
	minted := make(map[string]PEM, len(roles))
	for _, role := range roles {
		if minted[role], err = issue(authority, domain, manifest, role); err != nil {
			return nil, fmt.Errorf("minting the role %q: %w", role, err)
		}
	}
	return minted, nil
}

func issue(authority *tls.Certificate, domain spiffeid.TrustDomain, manifest policy.Hash, role string) (PEM, error) {
	id, err := spiffeid.FromPath(domain, "/"+role)
	if err != nil {
		return PEM{}, err
	}
	return SignPEM(&x509.Certificate{
		Subject: pkix.Name{
			CommonName: role,
			ExtraNames: []pkix.AttributeTypeAndValue{{Type: oidDNQualifier, Value: string(manifest)}},
		},
		URIs:                  []*url.URL{id.URL()},
		DNSNames:              []string{"localhost"},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
		NotBefore:             authority.Leaf.NotBefore,
		NotAfter:              authority.Leaf.NotAfter,
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
	}, authority)
}

// Sign makes a P-256 key and its certificate, which is followed by the authority's chain.
// With no authority the certificate signs itself.
func Sign(template *x509.Certificate, authority *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	authority = cmp.Or(authority, &tls.Certificate{Leaf: template, PrivateKey: key})
	der, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: append([][]byte{der}, authority.Certificate...), PrivateKey: key, Leaf: leaf}, err
}

// SignPEM is [Sign] for a holder in another process.
func SignPEM(template *x509.Certificate, authority *tls.Certificate) (PEM, error) {
	cert, err := Sign(template, authority)
	if err != nil {
		return PEM{}, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(cert.PrivateKey)
	return PEM{CA: encode("CERTIFICATE", authority.Leaf.Raw), Cert: encode("CERTIFICATE", cert.Leaf.Raw), Key: encode("PRIVATE KEY", key)}, err
}

func encode(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// SigningTemplate is a certificate that may sign others.
func SigningTemplate(name string) *x509.Certificate {
	now := time.Now()
	return &x509.Certificate{
		Subject:               pkix.Name{Organization: []string{"SHarness"}, CommonName: name},
		SubjectKeyId:          []byte(rand.Text()[:20]),
		NotBefore:             now.Add(-clockSlack),
		NotAfter:              now.Add(lifetime),
		KeyUsage:              x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
	}
}
