package l3

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// known is what a common name implies: its sites, and the one that serves git.
type known struct {
	Sites []string `json:"sites"`
	Git   string   `json:"git"`
}

func knownAs(stock policy.Stock, name string) (known, error) {
	all, err := readStock[map[string]known](stock, "secrets.json")
	return all[name], err
}

// KnownSites returns the sites that a secret of a common name is for.
func KnownSites(name string) ([]string, error) {
	k, err := knownAs(nil, name)
	return k.Sites, err
}

// wanted is an entry of "secrets", and where it was written.
type wanted struct{ name, site, at string }

func (c *compiler) wantSecrets(at string, entries []string) {
	for i, entry := range entries {
		name, site, _ := strings.Cut(entry, "@")
		c.secrets = append(c.secrets, wanted{name, site, at + "/secrets/" + strconv.Itoa(i)})
	}
}

// bindSecrets gives the net door a row for each site of each secret. NAME@SITE
// also allows its site, since the person wrote it. NAME alone allows none: it is
// bound to those of its known sites that are allowed already.
func (c *compiler) bindSecrets() error {
	for _, w := range c.secrets {
		if w.site == "" {
			continue
		}
		sites, err := bindingSites(c.stock, w.site)
		if err != nil {
			return policy.Errorf(w.at, "%s: %v", w.name, err)
		}
		for _, site := range sites {
			if !c.network.reaches(site) {
				c.network.sites.rows, c.network.door = append(c.network.sites.rows, site.Row()), true
			}
			c.bind(w.name, site, true)
		}
	}
	for _, w := range c.secrets {
		if w.site != "" {
			continue
		}
		if err := c.bindKnown(w); err != nil {
			return err
		}
	}
	c.network.sites.openRegistries()
	return nil
}

func (c *compiler) bindKnown(w wanted) error {
	k, err := knownAs(c.stock, w.name)
	if err != nil {
		return err
	}
	bound := k.Sites == nil // addKMS checks that some row names it
	for _, host := range k.Sites {
		if site := (policy.Site{Host: host, Port: 443, Op: policy.OpTLS}); c.network.reaches(site) {
			c.bind(w.name, site, host == k.Git)
			bound = true
		}
	}
	if !bound {
		return policy.Errorf(w.at, "%s is for %s, and the sites have none of those; add one, or write %[1]s@SITE", w.name, strings.Join(k.Sites, ", "))
	}
	return nil
}

// bindingSites reads the site of NAME@SITE. It means TLS unless it says http://.
func bindingSites(stock policy.Stock, text string) ([]policy.Site, error) {
	sites, err := sitesIn(stock, text)
	if err != nil {
		return nil, err
	} else if strings.HasPrefix(text, "@") && !strings.Contains(text, "=") {
		return slices.DeleteFunc(sites, func(s policy.Site) bool { return s.Op != policy.OpTLS }), nil
	}
	switch site, isURL := &sites[0], strings.Contains(text, "://"); {
	case site.Path != "":
		return nil, errors.New("a secret is bound to a whole site; limit the paths in the sites")
	case site.Op == policy.OpTCP && isURL:
		return nil, errors.New("a secret is swapped in HTTP requests only")
	case site.Op == policy.OpHTTP && !isURL:
		return nil, fmt.Errorf("port 80 would carry it in the clear; to allow that, write %s", site)
	case site.Op == policy.OpTCP:
		site.Op = policy.OpTLS
	}
	return sites, nil
}

// reaches reports whether a row allows any request to the site. Then a binding
// adds no grant, which would undo that row's path or conditions.
func (n *network) reaches(site policy.Site) bool {
	return slices.Contains(n.ports, int(site.Port)) && n.door || slices.ContainsFunc(n.sites.rows, func(r policy.Row) bool {
		granted, err := r.Site()
		granted.Path = ""
		return err == nil && (r.Where == nil || r.Where.Secret == "") && (covers(granted, site) || covers(site, granted))
	})
}

func (c *compiler) bind(name string, site policy.Site, forGit bool) {
	row := site.Row()
	row.Where = &policy.Where{Secret: name}
	if slices.ContainsFunc(c.network.sites.rows, func(r policy.Row) bool { return r.String() == row.String() }) {
		return
	}
	if c.network.sites.rows = append(c.network.sites.rows, row); forGit {
		c.addGitHelper(name, site)
	}
}
