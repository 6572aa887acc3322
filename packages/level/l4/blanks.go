package l4

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// checkTaken refuses a blank that the profile lacks, where it was written.
func checkTaken(p *policy.Profile, role *policy.Role) error {
	for at, b := range written(role) {
		for _, key := range b.Filled() {
			if !p.Takes(key) {
				return policy.Errorf(at+"/"+key, "is not a blank of the profile %s, which has %s", p.Name, strings.Join(slices.Concat(p.Required, p.Optional), ", "))
			}
		}
	}
	return nil
}

// checkFilled refuses blanks, all gathered, that leave the profile wanting or ask too much of it.
func checkFilled(p *policy.Profile, b policy.Blanks) error {
	for _, key := range p.Required {
		if !slices.Contains(b.Filled(), key) {
			return policy.Errorf("/blanks/"+key, "is required by the profile %s", p.Name)
		}
	}
	if !p.Sites.OneHost {
		return nil
	}
	var hosts []string
	for _, text := range b.Sites {
		site, err := netsite.Parse(text)
		if err != nil || strings.Contains(site.Host, "*") {
			return policy.Errorf("/blanks/sites", "%q stands for several hosts, and the profile %s reaches one", text, p.Name)
		}
		hosts = append(hosts, site.Host)
		if site.Host != hosts[0] {
			return policy.Errorf("/blanks/sites", "has %s and %s, and the profile %s reaches one host", hosts[0], site.Host, p.Name)
		}
	}
	return nil
}

// written yields the document's blanks and then its fragments', each with its pointer.
func written(role *policy.Role) iter.Seq2[string, policy.Blanks] {
	return func(yield func(string, policy.Blanks) bool) {
		if !yield("/blanks", role.Blanks) {
			return
		}
		for i, f := range role.With {
			if f.Blanks != nil && !yield(fmt.Sprintf("/with/%d/blanks", i), *f.Blanks) {
				return
			}
		}
	}
}
