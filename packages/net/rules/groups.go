package netrules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Sites returns the site that text names, the sites of the group "@name", or
// the mirror in "@name=URL".
func Sites(text string) ([]netsite.Site, error) { return sitesIn(nil, text) }

func sitesIn(release policy.Builtins, text string) ([]netsite.Site, error) {
	members := []string{text}
	if name, isGroup := strings.CutPrefix(strings.ToLower(text), "@"); isGroup && strings.Contains(name, "=") {
		site, err := mirrorIn(release, text)
		return []netsite.Site{site}, err
	} else if isGroup {
		all, err := vocabulary.ReadBuiltin[map[string][]string](release, data, "groups.json")
		if err != nil {
			return nil, err
		}
		members = all[name]
		if members == nil {
			names := slices.Sorted(maps.Keys(all))
			return nil, fmt.Errorf("there is no group %q; the nearest is @%s, of @%s", text, policy.Nearest(name, names), strings.Join(names, ", @"))
		}
	}
	sites := make([]netsite.Site, len(members))
	for i, member := range members {
		var err error
		if sites[i], err = netsite.Parse(member); err != nil {
			return nil, err
		}
	}
	return sites, nil
}

// Groups returns the names that [Sites] takes after an "@".
func Groups() []string {
	all, _ := vocabulary.ReadBuiltin[map[string][]string](nil, data, "groups.json") // Sites reports a fault in this file
	return slices.Sorted(maps.Keys(all))
}
