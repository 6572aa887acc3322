// Package roots gathers the certificate authorities that the caller trusts.
package roots

import (
	"bytes"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/hook"
)

// maxFile is several times the size of a system's bundle.
const maxFile = 4 << 20

// Store is a list of certificates in DER, without repeats.
type Store struct {
	certificates [][]byte
	seen         map[string]bool
}

// Add takes the certificates of a PEM text, and nothing else that is in it.
func (s *Store) Add(text []byte) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" || s.seen[string(block.Bytes)] {
			continue
		}
		if s.seen == nil {
			s.seen = map[string]bool{}
		}
		s.seen[string(block.Bytes)], s.certificates = true, append(s.certificates, block.Bytes)
	}
}

// AddFile reports whether path is a regular file that could be read.
func (s *Store) AddFile(path string) bool {
	text := ReadRegular(path)
	s.Add(text)
	return text != nil
}

// ReadRegular returns nil for anything but a regular file of modest size.
func ReadRegular(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return text
}

// systemBundles are where distributions keep their roots, and systemFolder has the same ones singly.
var systemBundles = []string{
	"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
	"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/cert.pem",
}

const systemFolder = "/etc/ssl/certs"

// AddSystem takes the distribution's bundle.
func (s *Store) AddSystem() {
	for _, path := range systemBundles {
		if s.AddFile(path) {
			return
		}
	}
}

// PEM returns the certificates as one bundle.
func (s *Store) PEM() []byte {
	var bundle bytes.Buffer
	for _, der := range s.certificates {
		_ = pem.Encode(&bundle, &pem.Block{Type: "CERTIFICATE", Bytes: der}) // a buffer takes everything
	}
	return bundle.Bytes()
}

// DER returns the certificates.
func (s *Store) DER() [][]byte { return s.certificates }

// Variables each name a PEM file of roots to some programs.
var Variables = []string{
	"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
	"PIP_CERT", "AWS_CA_BUNDLE", "CARGO_HTTP_CAINFO", "DENO_CERT", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
	"npm_config_cafile", // a cafile in an .npmrc makes npm ignore NODE_EXTRA_CA_CERTS
}

// Named returns the files that the caller's variables name, apart from the system's own.
func Named(getenv func(string) string) (files []string) {
	for _, name := range Variables {
		if path := getenv(name); filepath.IsAbs(path) && !slices.Contains(systemBundles, path) && !slices.Contains(files, path) {
			files = append(files, path)
		}
	}
	for _, dir := range filepath.SplitList(getenv("SSL_CERT_DIR")) {
		if !filepath.IsAbs(dir) || filepath.Clean(dir) == systemFolder {
			continue
		}
		entries, _ := os.ReadDir(dir) // a missing folder has no certificates
		for _, entry := range entries {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

// OfCaller returns, in PEM, the certificates that the caller's variables name. It leaves out each
// file that an app can write, or once could: the app would choose who is sent a secret.
func OfCaller(s *hook.Session) (text string, leftOut []string) {
	var store Store
	for _, file := range Named(s.Getenv) {
		p, err := s.Paths.Resolve(file)
		if err == nil && !s.App.Reach(p.Real).Write && !s.Paths.Tainted(p.Real) {
			store.AddFile(p.Real)
		} else if !p.Missing {
			leftOut = append(leftOut, file)
		}
	}
	return string(store.PEM()), leftOut
}
