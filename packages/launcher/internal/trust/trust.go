// Package trust gathers the certificates that the caller trusts, and writes them
// in the forms that an app's programs read.
package trust

import (
	"bytes"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The files in the app's session folder.
const (
	bundleFile   = "trust.pem"
	keystoreFile = "trust.jks"
	wgetFile     = "wgetrc"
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
	text := readRegular(path)
	s.Add(text)
	return text != nil
}

// readRegular returns nil for anything but a regular file of modest size.
func readRegular(path string) []byte {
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

// Files returns the store's files for a session folder.
func (s *Store) Files(folder string) map[string][]byte {
	return map[string][]byte{
		bundleFile: s.PEM(), keystoreFile: s.keystore(),
		wgetFile: []byte("ca_certificate = " + folder + "/" + bundleFile + "\n"), // with GnuTLS, wget reads no variable
	}
}

// bundleVariables each name a PEM file of roots to some programs.
var bundleVariables = []string{
	"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
	"PIP_CERT", "AWS_CA_BUNDLE", "CARGO_HTTP_CAINFO", "DENO_CERT", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
	"npm_config_cafile", // a cafile in an .npmrc makes npm ignore NODE_EXTRA_CA_CERTS
}

// Named returns the files that the caller's variables name, apart from the system's own.
func Named(getenv func(string) string) (files []string) {
	for _, name := range bundleVariables {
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

// NpmFile returns the cafile of a project's .npmrc, which [Env] overrides, or "".
func NpmFile(project string) (file string) {
	for line := range strings.Lines(string(readRegular(filepath.Join(project, ".npmrc")))) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "cafile" {
			file = strings.Trim(value, " \t\r\n\"'")
		}
	}
	if file == "" || filepath.IsAbs(file) || strings.HasPrefix(file, "~/") {
		return file
	}
	return filepath.Join(project, file)
}

// Env returns the variables that lead programs to [Store.Files] in a folder. getenv
// gives what they would otherwise be.
func Env(folder string, getenv func(string) string) (env []string) {
	for _, name := range bundleVariables {
		env = append(env, name+"="+folder+"/"+bundleFile)
	}
	if getenv("WGETRC") == "" {
		env = append(env, "WGETRC="+folder+"/"+wgetFile)
	}
	javaOptions := getenv("JAVA_TOOL_OPTIONS")
	if javaOptions != "" {
		javaOptions += " "
	}
	return append(env, "JAVA_TOOL_OPTIONS="+javaOptions+`-Djavax.net.ssl.trustStore="`+folder+"/"+keystoreFile+`"`)
}
