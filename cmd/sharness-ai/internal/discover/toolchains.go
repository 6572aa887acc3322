package discover

import (
	"path/filepath"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// pathVariables name a trust store or a toolchain.
var pathVariables = []string{
	"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CODEX_CA_CERTIFICATE",
	"CONDA_PREFIX", "GOROOT", "JAVA_HOME", "NVM_DIR", "PYENV_ROOT", "RUSTUP_HOME", "VIRTUAL_ENV", "VOLTA_HOME",
}

// namedPaths makes what those variables name readable, where the profile passes them on.
func (f *finder) namedPaths() (g policy.Grants) {
	for _, name := range pathVariables {
		path := filepath.Clean(f.host.Getenv(name))
		if !filepath.IsAbs(path) || !slices.Contains(f.profile.Env, name) || f.covered(f.profile.Files.Read, path) {
			continue
		}
		if p, err := f.paths.Resolve(path); err == nil && !policy.Within(f.home, p.Real) && !slices.Contains(g.Files.Read, f.withTilde(path)) {
			g.Files.Read = append(g.Files.Read, f.withTilde(path))
		}
	}
	return g
}

// installFolders sends `go install` and `cargo install` to the private
// ~/.local/bin where their own folder is the person's, and so read-only.
func (f *finder) installFolders() (g policy.Grants) {
	for _, tool := range []struct{ folder, variable, instead string }{
		{"~/go/bin", "GOBIN", "~/.local/bin"},
		{"~/.cargo/bin", "CARGO_INSTALL_ROOT", "~/.local"},
	} {
		if slices.Contains(f.profile.Files.Read, tool.folder) && exists(f.paths.Expand(tool.folder)) && !f.isSetByPolicy(tool.variable) {
			g.Env = append(g.Env, tool.variable+"="+tool.instead)
		}
	}
	return g
}
