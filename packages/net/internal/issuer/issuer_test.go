package issuer

import (
	"crypto/x509"
	"testing"

	nethost "github.com/sharness-ai/sharness-go/packages/net/host"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
)

func TestTheDoorsKeyAnswersOnlyForItsHosts(t *testing.T) {
	for _, tt := range []struct {
		hosts []string
		valid map[string]bool
	}{
		{[]string{"a.test", "*.b.test"}, map[string]bool{"a.test": true, "x.y.b.test": true, "c.test": false, "xa.test": false, "192.0.2.1": false, "fd12::1": false}},
		{[]string{"192.0.2.1"}, map[string]bool{"192.0.2.1": true, "192.0.2.2": false, "a.test": false}},
		{[]string{"localhost"}, map[string]bool{"localhost": true, "127.0.0.1": true, "::1": true, "a.test": false}},
		{[]string{"*"}, map[string]bool{"a.test": true, "192.0.2.1": true}},
	} {
		minted, err := nethost.MintIssuer("test", tt.hosts)
		if err != nil {
			t.Fatal(err)
		}
		options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
		options.Roots.AppendCertsFromPEM([]byte(minted.CA))
		options.Intermediates.AppendCertsFromPEM([]byte(minted.Cert))
		for name, valid := range tt.valid {
			host, _ := sitetable.ParseHost(name)
			cert, err := New(minted).For(host)
			if err != nil {
				t.Fatal(err)
			}
			options.DNSName = name
			if _, err := cert.Leaf.Verify(options); (err == nil) != valid {
				t.Errorf("%s under %q: %v", name, tt.hosts, err)
			}
		}
	}
}
