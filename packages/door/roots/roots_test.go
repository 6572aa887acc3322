package roots

import (
	"slices"
	"testing"
)

func block(kind string) string {
	return "-----BEGIN " + kind + "-----\nYWJj\n-----END " + kind + "-----\n"
}

func TestOnlyCertificatesAreCopied(t *testing.T) {
	var s Store
	s.Add([]byte("a note\n" + block("PRIVATE KEY") + block("CERTIFICATE") + block("CERTIFICATE")))
	if got := string(s.PEM()); got != block("CERTIFICATE") {
		t.Errorf("got %q", got)
	}
}

func TestNamedLeavesOutTheSystemsFiles(t *testing.T) {
	env := map[string]string{"SSL_CERT_FILE": systemBundles[0], "SSL_CERT_DIR": systemFolder, "CURL_CA_BUNDLE": "/own.pem", "PIP_CERT": "/own.pem", "DENO_CERT": "relative.pem"}
	if got := Named(func(name string) string { return env[name] }); !slices.Equal(got, []string{"/own.pem"}) {
		t.Errorf("got %q", got)
	}
}
