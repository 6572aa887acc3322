package l3

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Targets returns the catalogue: each target that level 3 can name, without rows.
func Targets() ([]policy.Door, error) { return targetsIn(nil) }

func targetsIn(stock policy.Stock) ([]policy.Door, error) {
	file, err := readStock[struct {
		Targets []policy.Door `json:"targets"`
	}](stock, "catalogue.json")
	return file.Targets, err
}

// door returns a target of the manifest's catalogue, or else of the built-in one.
func (c *compiler) door(name string) (policy.Door, error) {
	var targets []policy.Door
	for _, t := range c.manifest.Catalogue {
		targets = append(targets, t.Door())
	}
	var err error
	if c.manifest.Catalogue == nil {
		if targets, err = targetsIn(c.stock); err != nil {
			return policy.Door{}, err
		}
	}
	var names []string
	for _, t := range targets {
		if t.Name == name {
			t.Rows = []policy.Row{}
			return t, nil
		}
		names = append(names, t.Name)
	}
	if c.manifest.Catalogue != nil {
		return policy.Door{}, fmt.Errorf("the catalogue does not offer %s; it has %s", name, cmp.Or(strings.Join(names, ", "), "no target"))
	}
	return policy.Door{}, fmt.Errorf("the catalogue has no %s; the nearest is %s", name, policy.Nearest(name, names))
}

// Sites returns the site that text names, the sites of the group "@name", or
// the mirror in "@name=URL".
func Sites(text string) ([]policy.Site, error) { return sitesIn(nil, text) }

func sitesIn(stock policy.Stock, text string) ([]policy.Site, error) {
	members := []string{text}
	if name, isGroup := strings.CutPrefix(strings.ToLower(text), "@"); isGroup && strings.Contains(name, "=") {
		site, err := mirrorIn(stock, text)
		return []policy.Site{site}, err
	} else if isGroup {
		all, err := readStock[map[string][]string](stock, "groups.json")
		if err != nil {
			return nil, err
		}
		if members = all[name]; members == nil {
			names := slices.Sorted(maps.Keys(all))
			return nil, fmt.Errorf("there is no group %q; the nearest is @%s, of @%s", text, policy.Nearest(name, names), strings.Join(names, ", @"))
		}
	}
	sites := make([]policy.Site, len(members))
	for i, member := range members {
		var err error
		if sites[i], err = policy.ParseSite(member); err != nil {
			return nil, err
		}
	}
	return sites, nil
}
