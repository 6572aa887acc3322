package doortest

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/identity"
)

// Issuer is an outside authority. Its certificates have a SPIFFE ID and nothing else of SHarness's.
type Issuer struct {
	authority *tls.Certificate
	t         *testing.T
}

// NewIssuer makes an authority.
func NewIssuer(t *testing.T) *Issuer {
	t.Helper()
	authority, err := identity.Sign(identity.SigningTemplate(rand.Text()), nil)
	must(t, err)
	return &Issuer{authority, t}
}

// Issue writes a new tls.key, tls.crt and ca.crt to a folder, which it returns. They
// are written one by one, and every user can read them. A negative lifetime has passed.
func (i *Issuer) Issue(dir, spiffeID string, lifetime time.Duration) string {
	i.t.Helper()
	id, err := url.Parse(spiffeID)
	must(i.t, err)
	issued, err := identity.SignPEM(&x509.Certificate{
		URIs: []*url.URL{id}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(lifetime), KeyUsage: x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, i.authority)
	must(i.t, err)
	must(i.t, os.MkdirAll(dir, 0o755))
	for name, text := range map[string]string{"tls.key": issued.Key, "tls.crt": issued.Cert, "ca.crt": issued.CA} {
		must(i.t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}
