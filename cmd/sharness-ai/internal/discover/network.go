package discover

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/level/l4"
	netrules "github.com/sharness-ai/sharness-go/packages/net/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// baseURLs adds the host that the caller has pointed the agent's model at.
func (f *finder) baseURLs() (g policy.Grants) {
	preset, _ := l4.PresetOf(f.role)
	for _, name := range preset.BaseURLs {
		if site, ok := siteOf(f.host.Getenv(name)); ok {
			addSite(&g, site.String())
		}
	}
	return g
}

// registry is how a package manager is asked where it installs from.
type registry struct {
	group string
	// ask prints one line for each variable.
	ask []string
	// variables tell the same tool inside. The first has the registry's URLs.
	variables []string
	// files hold the caller's settings for the tool.
	files []string
}

var registries = []registry{
	// Without the last two, Go would ask the public checksum database about private modules.
	{"@go", []string{"go", "env", "GOPROXY", "GONOSUMDB", "GOSUMDB"}, []string{"GOPROXY", "GONOSUMDB", "GOSUMDB"}, []string{"$GOENV", "$XDG_CONFIG_HOME/go/env", "~/.config/go/env"}},
	{"@npm", []string{"npm", "config", "get", "registry"}, []string{"npm_config_registry"}, []string{"$npm_config_userconfig", "$NPM_CONFIG_USERCONFIG", "~/.npmrc"}},
	{"@pypi", []string{"python3", "-I", "-m", "pip", "config", "get", "global.index-url"}, []string{"PIP_INDEX_URL"}, []string{"$PIP_CONFIG_FILE", "$XDG_CONFIG_HOME/pip/pip.conf", "~/.config/pip/pip.conf", "~/.pip/pip.conf"}},
}

// registries adds the mirrors that the caller's own tools use for the groups named.
func (f *finder) registries() (g policy.Grants) {
	for _, r := range registries {
		if !slices.Contains(f.intent.Contain.Sites, r.group) {
			continue
		}
		public, _ := netrules.Sites(r.group) // these groups exist
		values, mirrored := f.settings(r), false
		for _, text := range strings.FieldsFunc(values[0], func(r rune) bool { return r == ',' || r == '|' }) {
			if site, ok := siteOf(text); ok && site.Op != netsite.OpTCP && !slices.ContainsFunc(public, func(p netsite.Site) bool { return p.Host == site.Host && p.Port == site.Port }) {
				addSite(&g, r.group+"="+mirrorURL(r.group, site, text))
				mirrored = true
			}
		}
		for i, name := range r.variables {
			switch value := values[i]; {
			case i == 0 && !mirrored, value == "", value == "sum.golang.org", f.isSetByPolicy(name):
			case strings.Contains(value, "@"):
				f.warn("the URL of your %s mirror has credentials, so it is not passed on; --env %s does that", r.group, name)
			default:
				g.Env = append(g.Env, name+"="+value)
			}
		}
	}
	return g
}

// settings returns the value of each variable: the caller's own, or else the tool's answer.
func (f *finder) settings(r registry) []string {
	answer := sync.OnceValue(func() []string { return strings.Split(f.ask(r), "\n") })
	values := make([]string, len(r.variables))
	for i, name := range r.variables {
		values[i] = f.host.Getenv(name)
		if values[i] == "" && i < len(answer()) {
			values[i] = strings.TrimSpace(answer()[i])
		}
	}
	return values
}

// ask runs the caller's tool in the root folder, so that no project configures
// it, and with only those folders of PATH that no app could have written. It does
// not run a tool whose settings an app could have written.
func (f *finder) ask(r registry) string {
	trusted := func(path string) bool {
		p, err := f.paths.Resolve(path)
		return filepath.IsAbs(path) && err == nil && !f.paths.Tainted(p.Real)
	}
	for _, file := range r.files {
		file = f.paths.Expand(os.Expand(file, f.host.Getenv))
		if exists(file) && !trusted(file) {
			f.warn("an app could have written %q, so no %s mirror is taken from it; to use one, set %s", file, r.group, r.variables[0])
			return ""
		}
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
	return string(answer)
}

func siteOf(text string) (netsite.Site, bool) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Host == "" {
		return netsite.Site{}, false
	}
	site, err := netsite.Parse(u.Scheme + "://" + u.Host)
	return site, err == nil
}

// mirrorURL returns a mirror's URL without credentials. Its path is kept for npm
// alone, whose audits go beneath it.
func mirrorURL(group string, site netsite.Site, text string) string {
	bare := "https://" + site.Row().Resource
	if site.Op == netsite.OpHTTP {
		bare = "http://" + site.Row().Resource
	}
	u, _ := url.Parse(strings.TrimSpace(text)) // siteOf has parsed it
	whole := bare + strings.TrimSuffix(u.EscapedPath(), "/")
	if _, err := netsite.Parse(whole); err != nil || group != "@npm" {
		return bare
	}
	return whole
}

func addSite(g *policy.Grants, site string) {
	if g.Network == nil {
		g.Network = &policy.Network{}
	}
	g.Network.Sites = append(g.Network.Sites, site)
}
