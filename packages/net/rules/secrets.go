package netrules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// known is what a common name implies: its sites, and the one that serves git.
type known struct {
	Sites []string `json:"sites"`
	Git   string   `json:"git"`
}

func knownAs(release policy.Builtins, name string) (known, error) {
	all, err := vocabulary.ReadBuiltin[map[string]known](release, data, "secrets.json")
	return all[name], err
}

// bindSecrets gives the net door a row for each site of each secret. NAME@SITE
// also allows its site, since the person wrote it. NAME alone allows none: it is
// bound to those of its known sites that are allowed already.
func (c *compiler) bindSecrets() error {
	for _, w := range c.Secrets {
		if w.Site == "" {
			continue
		}
		sites, err := bindingSites(c.Release, w.Site)
		if err != nil {
			return policy.Errorf(w.At, "%s: %v", w.Name, err)
		}
		for _, site := range sites {
			if !c.reaches(site) {
				c.sites.rows, c.door = append(c.sites.rows, site.Row()), true
			}
			c.bind(w.Name, site, true)
		}
	}
	for _, w := range c.Secrets {
		if w.Site != "" {
			continue
		}
		if err := c.bindKnown(w); err != nil {
			return err
		}
	}
	c.sites.openRegistries()
	return nil
}

func (c *compiler) bindKnown(w vocabulary.Secret) error {
	k, err := knownAs(c.Release, w.Name)
	if err != nil {
		return err
	}
	bound := k.Sites == nil // the door that holds secrets checks that some row names it
	for _, host := range k.Sites {
		if site := (netsite.Site{Host: host, Port: 443, Op: netsite.OpTLS}); c.reaches(site) {
			c.bind(w.Name, site, host == k.Git)
			bound = true
		}
	}
	if !bound {
		return policy.Errorf(w.At, "%s is for %s, and the sites have none of those; add one, or write %[1]s@SITE", w.Name, strings.Join(k.Sites, ", "))
	}
	return nil
}

// bindingSites reads the site of NAME@SITE. It means TLS unless it says http://.
func bindingSites(release policy.Builtins, text string) ([]netsite.Site, error) {
	sites, err := sitesIn(release, text)
	if err != nil {
		return nil, err
	} else if strings.HasPrefix(text, "@") && !strings.Contains(text, "=") {
		return slices.DeleteFunc(sites, func(s netsite.Site) bool { return s.Op != netsite.OpTLS }), nil
	}
	switch site, isURL := &sites[0], strings.Contains(text, "://"); {
	case site.Path != "":
		return nil, errors.New("a secret is bound to a whole site; limit the paths in the sites")
	case site.Op == netsite.OpTCP && isURL:
		return nil, errors.New("a secret is swapped in HTTP requests only")
	case site.Op == netsite.OpHTTP && !isURL:
		return nil, fmt.Errorf("port 80 would carry it in the clear; to allow that, write %s", site)
	case site.Op == netsite.OpTCP:
		site.Op = netsite.OpTLS
	}
	return sites, nil
}

// reaches reports whether a row allows any request to the site. Then a binding
// adds no grant, which would undo that row's path or conditions.
func (c *compiler) reaches(site netsite.Site) bool {
	return slices.Contains(c.ports, int(site.Port)) && c.door || slices.ContainsFunc(c.sites.rows, func(r policy.Row) bool {
		granted, err := netsite.Of(r)
		granted.Path = ""
		return err == nil && (r.Where == nil || r.Where.Secret == "") && (granted.Covers(site) || site.Covers(granted))
	})
}

func (c *compiler) bind(name string, site netsite.Site, forGit bool) {
	row := site.Row()
	row.Where = &policy.Where{Secret: name}
	if slices.ContainsFunc(c.sites.rows, func(r policy.Row) bool { return r.String() == row.String() }) {
		return
	}
	c.sites.rows = append(c.sites.rows, row)
	if forGit {
		c.addGitHelper(name, site)
	}
}

const gitConfig = "~/.config/git/config"

// addGitHelper makes git answer a site's challenge with the secret's variable,
// which holds the stand-in. A home that keeps the text is none the worse: without
// the variable the helper says nothing.
func (c *compiler) addGitHelper(name string, site netsite.Site) {
	home := c.Manifest.App.Home
	if home == nil {
		return
	}
	scheme := "https"
	if site.Op == netsite.OpHTTP {
		scheme = "http"
	}
	text := fmt.Sprintf(`[credential "%s://%s"]
	helper = "!f() { if test \"$1\" = get && test -n \"$%s\"; then echo username=x-access-token; echo \"password=$%[3]s\"; fi; }; f"
`, scheme, site.Row().Resource, name)
	for i, file := range slices.Backward(home.Files) {
		if file.Path == gitConfig && !file.Keep {
			home.Files[i].Text += "\n" + text
			return
		}
	}
	// With a ~/.gitconfig, `git config --global` writes there and not to this file.
	home.Files = append(home.Files, policy.HomeFile{Path: "~/.gitconfig", Keep: true}, policy.HomeFile{Path: gitConfig, Text: text})
}
