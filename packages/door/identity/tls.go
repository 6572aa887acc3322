package identity

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spiffe/go-spiffe/v2/spiffeid"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Name is what a certificate says of its holder.
type Name struct {
	Session  string
	Role     string
	Manifest policy.Hash
}

// nameOf reads a certificate that has already been verified.
func nameOf(cert *x509.Certificate) (Name, error) {
	if len(cert.URIs) != 1 {
		return Name{}, errors.New("the certificate does not name exactly one role")
	}
	id, err := spiffeid.FromURI(cert.URIs[0])
	if err != nil {
		return Name{}, fmt.Errorf("the certificate's role: %w", err)
	}
	name := Name{Session: id.TrustDomain().Name(), Role: strings.TrimPrefix(id.Path(), "/")}
	for _, attribute := range cert.Subject.Names {
		if hash, ok := attribute.Value.(string); ok && attribute.Type.Equal(oidDNQualifier) {
			name.Manifest = policy.Hash(hash)
		}
	}
	if !name.Manifest.Valid() {
		return Name{}, errors.New("the certificate carries no manifest hash")
	}
	return name, nil
}

// Identity is a parsed [PEM].
type Identity struct {
	name      Name
	cert      tls.Certificate
	authority *x509.CertPool
}

// Parse checks that the key belongs to the certificate, and reads its name.
func (p PEM) Parse() (*Identity, error) {
	cert, err := tls.X509KeyPair([]byte(p.Cert), []byte(p.Key))
	if err != nil {
		return nil, err
	}
	name, err := nameOf(cert.Leaf)
	if err != nil {
		return nil, err
	}
	authority := x509.NewCertPool()
	if !authority.AppendCertsFromPEM([]byte(p.CA)) {
		return nil, errors.New("the session's authority is not a PEM certificate")
	}
	return &Identity{name, cert, authority}, nil
}

// Name returns who this is.
func (id *Identity) Name() Name { return id.name }

// Server returns the settings of a node that answers these roles and no other.
func (id *Identity) Server(peers ...string) *tls.Config {
	config := id.config(func(role string) error {
		if !slices.Contains(peers, role) {
			return fmt.Errorf("the role %s has no edge to %s", role, id.name.Role)
		}
		return nil
	})
	config.ClientAuth = tls.RequireAndVerifyClientCert
	config.ClientCAs = id.authority
	config.SessionTicketsDisabled = true
	return config
}

// Client returns the settings for calling one node: the role given or one beneath
// it, so that a vocabulary reaches its door whatever its target.
func (id *Identity) Client(node string) *tls.Config {
	config := id.config(func(role string) error {
		if !policy.Within(role, node) {
			return fmt.Errorf("the role %s answered in place of %s", role, node)
		}
		return nil
	})
	config.RootCAs = id.authority
	config.ServerName = "localhost"
	return config
}

func (id *Identity) config(checkRole func(role string) error) *tls.Config {
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{id.cert},
		// This runs after the chain has been verified against the session's authority.
		VerifyConnection: func(state tls.ConnectionState) error {
			peer, err := nameOf(state.PeerCertificates[0])
			switch {
			case err != nil:
				return err
			case peer.Session != id.name.Session:
				return fmt.Errorf("the peer belongs to another session, %s", peer.Session)
			case peer.Manifest != id.name.Manifest:
				return fmt.Errorf("the peer is bound to another manifest, %s", peer.Manifest)
			}
			return checkRole(peer.Role)
		},
	}
}
