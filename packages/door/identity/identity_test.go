package identity

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/spiffe/go-spiffe/v2/spiffeid"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

func hashOf(digit string) policy.Hash { return policy.Hash("sha256:" + strings.Repeat(digit, 64)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestMint(t *testing.T) {
	minted := must(Mint("s-1", hashOf("a"), "app", "fs/disk"))
	dir := t.TempDir()
	if err := minted["fs/disk"].WriteDir(dir); err != nil {
		t.Fatal(err)
	}
	id := must(must(ReadDir(dir)).Parse())
	if id.Name() != (Name{"s-1", "fs/disk", hashOf("a")}) || id.cert.Leaf.URIs[0].String() != "spiffe://s-1/fs/disk" {
		t.Errorf("got %+v", id.Name())
	}
	for _, host := range []string{"localhost", "127.0.0.1"} {
		if _, err := id.cert.Leaf.Verify(x509.VerifyOptions{Roots: id.authority, DNSName: host, CurrentTime: time.Now().AddDate(1, 0, 0)}); err != nil {
			t.Errorf("in a year, as %s: %v", host, err)
		}
	}
	if _, err := (PEM{minted["app"].CA, minted["fs/disk"].Cert, minted["app"].Key}).Parse(); err == nil {
		t.Error("one role's key went with another's certificate")
	}
}

func TestMintRefusesBadNames(t *testing.T) {
	for _, c := range [][3]string{{"", "a", "app"}, {"a b", "a", "app"}, {"s", "z", "app"}, {"s", "a", "../app"}, {"s", "a", ""}} {
		if _, err := Mint(c[0], hashOf(c[1]), c[2]); err == nil {
			t.Errorf("minted %q", c)
		}
	}
}

func handshake(server, client *tls.Config) (serverErr, clientErr error) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	served := make(chan error)
	go func() {
		conn := tls.Server(must(listener.Accept()), server)
		err := conn.Handshake()
		conn.Close()
		served <- err
	}()
	conn, clientErr := tls.Dial("tcp", listener.Addr().String(), client)
	if clientErr == nil {
		_, _ = io.Copy(io.Discard, conn)
		conn.Close()
	}
	return <-served, clientErr
}

// The peers here share one authority, so only the names in their certificates differ.
func TestBothEndsCheckSessionManifestAndRole(t *testing.T) {
	type authority struct {
		domain   spiffeid.TrustDomain
		manifest policy.Hash
	}
	signer, ca := must(Sign(SigningTemplate("s"), nil)), &authority{spiffeid.RequireTrustDomainFromString("s"), hashOf("a")}
	otherManifest, otherSession := *ca, *ca
	otherManifest.manifest, otherSession.domain = hashOf("b"), spiffeid.RequireTrustDomainFromString("t")
	as := func(a *authority, role string) *Identity {
		return must(must(issue(signer, a.domain, a.manifest, role)).Parse())
	}
	server, client := as(ca, "fs/disk").Server("app"), as(ca, "app").Client("fs")
	if err := errors.Join(handshake(server, client)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		peer                 *authority
		caller, callee, want string
	}{
		{&otherManifest, "app", "fs/disk", "another manifest"},
		{&otherSession, "app", "fs/disk", "another session"},
		{ca, "app/x", "fsx", "role"},
	} {
		trusting := as(c.peer, c.caller).Client("fs")
		trusting.VerifyConnection = nil
		if err, _ := handshake(server, trusting); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("the server, on %s: %v", c.want, err)
		}
		if _, err := handshake(as(c.peer, c.callee).Server("app"), client); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("the client, on %s: %v", c.want, err)
		}
	}
}

func BenchmarkMint(b *testing.B) {
	for b.Loop() {
		must(Mint("s", hashOf("a"), "launcher", "app", "net/direct"))
	}
}
