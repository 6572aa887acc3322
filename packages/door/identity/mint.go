// Package identity mints a session's certificates and turns one into the TLS
// settings of either end of an edge.
//
// A certificate names its holder in the SAN URI spiffe://<session>/<role> and
// carries the manifest's hash as its subject's dnQualifier. There is no renewal
// and no revocation: the authority's key is dropped when [Mint] returns, and the
// certificates mean nothing once the session's processes have ended.
package identity

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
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
	ca, err := newAuthority(session, manifest)
	if err != nil {
		return nil, err
	}
	minted := make(map[string]PEM, len(roles))
	for _, role := range roles {
		if minted[role], err = ca.issue(role); err != nil {
			return nil, fmt.Errorf("minting the role %q: %w", role, err)
		}
	}
	return minted, nil
}

type authority struct {
	domain   spiffeid.TrustDomain
	manifest policy.Hash
	key      *ecdsa.PrivateKey
	cert     *x509.Certificate
	pem      string
}

func newAuthority(session string, manifest policy.Hash) (*authority, error) {
	domain, err := spiffeid.TrustDomainFromString(session)
	if err != nil {
		return nil, fmt.Errorf("the session name %q: %w", session, err)
	}
	if !manifest.Valid() {
		return nil, fmt.Errorf("%q is not a manifest's hash", manifest)
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	cert := SigningTemplate(session)
	cert.MaxPathLenZero = true
	der, err := x509.CreateCertificate(rand.Reader, cert, cert, key.Public(), key)
	if err != nil {
		return nil, err
	}
	return &authority{domain, manifest, key, cert, Encode("CERTIFICATE", der)}, nil
}

func (a *authority) issue(role string) (PEM, error) {
	id, err := spiffeid.FromPath(a.domain, "/"+role)
	if err != nil {
		return PEM{}, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return PEM{}, err
	}
	cert, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject: pkix.Name{
			CommonName: role,
			ExtraNames: []pkix.AttributeTypeAndValue{{Type: oidDNQualifier, Value: string(a.manifest)}},
		},
		URIs:                  []*url.URL{id.URL()},
		DNSNames:              []string{"localhost"},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
		NotBefore:             a.cert.NotBefore,
		NotAfter:              a.cert.NotAfter,
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
	}, a.cert, key.Public(), a.key)
	if err != nil {
		return PEM{}, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return PEM{}, err
	}
	return PEM{CA: a.pem, Cert: Encode("CERTIFICATE", cert), Key: Encode("PRIVATE KEY", der)}, nil
}

// Encode returns one PEM block.
func Encode(kind string, der []byte) string {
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
