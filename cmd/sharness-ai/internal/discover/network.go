package discover

import (
	"context"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/level/l4"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// certificates makes the trust stores that the caller's variables name readable.
func (f *finder) certificates() (g policy.Grants) {
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"} {
		path := filepath.Clean(f.host.Getenv(name))
		if !filepath.IsAbs(path) || !slices.Contains(f.profile.Env, name) || f.covered(f.profile.Files.Read, path) {
			continue
		}
		if p, err := f.paths.Resolve(path); err == nil && !policy.Within(f.home, p.Real) && !slices.Contains(g.Files.Read, f.symbolic(path)) {
			g.Files.Read = append(g.Files.Read, f.symbolic(path))
		}
	}
	return g
}

// baseURLs adds the host that the caller has pointed the agent's model at.
func (f *finder) baseURLs() (g policy.Grants) {
	preset, _ := l4.PresetFor(f.role.Profile, f.role.ID)
	for _, name := range preset.BaseURLs {
		if site, ok := siteOf(f.host.Getenv(name)); ok {
			addSite(&g, site)
		}
	}
	return g
}

// registry is how a package manager is asked where it installs from.
type registry struct {
	group string
	ask   []string
	// variable tells the same tool inside.
	variable string
}

var registries = []registry{
	{"@go", []string{"go", "env", "GOPROXY"}, "GOPROXY"},
	{"@npm", []string{"npm", "config", "get", "registry"}, "npm_config_registry"},
	{"@pypi", []string{"python3", "-I", "-m", "pip", "config", "get", "global.index-url"}, "PIP_INDEX_URL"},
}

// registries adds the mirrors that the caller's own tools use for the groups named.
func (f *finder) registries() (g policy.Grants) {
	for _, r := range registries {
		if !slices.Contains(f.intent.Contain.Sites, r.group) {
			continue
		}
		public, _ := l3.Sites(r.group) // these groups exist
		answer, mirrored := f.ask(r), false
		for _, text := range strings.FieldsFunc(answer, func(r rune) bool { return r == ',' || r == '|' }) {
			if site, ok := siteOf(text); ok && !slices.Contains(public, site) {
				addSite(&g, site)
				mirrored = true
			}
		}
		switch {
		case mirrored && strings.Contains(answer, "@"):
			f.warn("the URL of your %s mirror has credentials, so it is not passed on; --env %s does that", r.group, r.variable)
		case mirrored:
			g.Env = append(g.Env, r.variable+"="+answer)
		}
	}
	return g
}

// ask runs the caller's tool in the root folder, so that no project configures
// it, and with only those folders of PATH that no app could have written.
func (f *finder) ask(r registry) string {
	if value := f.host.Getenv(r.variable); value != "" {
		return value
	}
	trusted := func(path string) bool {
		p, err := f.paths.Resolve(path)
		return filepath.IsAbs(path) && err == nil && !f.paths.Tainted(p.Real)
	}
	path := slices.DeleteFunc(filepath.SplitList(f.host.Getenv("PATH")), func(dir string) bool { return !trusted(dir) })
	i := slices.IndexFunc(path, func(dir string) bool { return trusted(filepath.Join(dir, r.ask[0])) })
	if i < 0 {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(path[i], r.ask[0]), r.ask[1:]...)
	cmd.Dir, cmd.WaitDelay = "/", time.Second
	cmd.Env = append(slices.Clone(f.host.Env), "PATH="+strings.Join(path, string(filepath.ListSeparator)))
	answer, _ := cmd.Output() // no answer means the public registry
	return strings.TrimSpace(string(answer))
}

func siteOf(text string) (policy.Site, bool) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Host == "" {
		return policy.Site{}, false
	}
	site, err := policy.ParseSite(u.Scheme + "://" + u.Host)
	return site, err == nil
}

func addSite(g *policy.Grants, site policy.Site) {
	if g.Network == nil {
		g.Network = &policy.Network{}
	}
	g.Network.Sites = append(g.Network.Sites, site.String())
}
