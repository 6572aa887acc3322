package netrules

import (
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Describe lists the sites, what is asked about and decrypted, and where each secret's value goes.
func (Vocabulary) Describe(d policy.Door, s *vocabulary.Summary) {
	var asked []string
	for _, row := range d.Rows {
		ofDoor := !s.Doors.RunsAgentCode(row.Subject) && s.Doors.Named(policy.VocabularyOf(row.Subject)) != nil
		if ofDoor || row.Conditions().Secret != "" { // that door, or the secret, has a line of its own
			continue
		}
		if site, err := netsite.Of(row); err == nil {
			describeSite(site, row, s)
		} else if site, err := netsite.Asked(row); err == nil && site.Port == 0 {
			asked = append(asked, "any other site")
		} else if err == nil {
			asked = append(asked, site.String())
		} else if row.Op == netsite.OpRecord || row.Op == netsite.OpReplay {
			s.Also = append(s.Also, row.String())
		}
	}
	if asked != nil {
		s.Waits = append(s.Waits, "a connection to "+policy.List(asked, policy.MostListed)+" waits for you; keep `sharness-ai approve --watch` open in another terminal")
	}
	if hosts := netsite.InspectedHosts(d.Rows, CommandsRole); hosts != nil {
		s.Remarks = append(s.Remarks, "the net door decrypts requests to "+policy.List(hosts, policy.MostListed))
	}
	s.Secrets = append(s.Secrets, secretLines(d.Rows)...)
}

func describeSite(site netsite.Site, row policy.Row, s *vocabulary.Summary) {
	switch downloads, question := OfRegistry(row); {
	case downloads:
		s.Sites = append(s.Sites, site.String()+" (downloads)")
	case question:
	case row.Where != nil:
		s.Sites, s.Also = append(s.Sites, site.String()), append(s.Also, row.String())
	default:
		s.Sites = append(s.Sites, site.String())
	}
}

func secretLines(rows []policy.Row) (lines []string) {
	var names []string
	sites := map[string][]string{}
	for _, row := range rows {
		if site, err := netsite.Of(row); err == nil && row.Conditions().Secret != "" {
			names, sites[row.Where.Secret] = append(names, row.Where.Secret), append(sites[row.Where.Secret], site.String())
		}
	}
	for _, name := range policy.Distinct(names) {
		line := "secret " + name + " goes to " + policy.List(sites[name], policy.MostListed) + "; the app holds a stand-in"
		k, _ := knownAs(nil, name) // only a courtesy
		if rest := slices.DeleteFunc(slices.Clone(k.Sites), func(site string) bool { return slices.Contains(sites[name], site) }); len(rest) > 0 && len(rest) < len(k.Sites) {
			line += " (not among the sites: " + strings.Join(rest, ", ") + ")"
		}
		lines = append(lines, line)
	}
	return lines
}
