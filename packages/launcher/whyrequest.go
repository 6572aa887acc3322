package launcher

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// grantsRequests reports whether a site's row allows anything at want's path. One
// that binds a secret allows nothing.
func grantsRequests(row chain.Row, site, want policy.Site) bool {
	forApp := row.Subject == "" || row.Subject == policy.RoleApp
	return forApp && (row.Where == nil || row.Where.Secret == "") && site.CoversPath(cmp.Or(want.Path, "/"))
}

// qualify adds to an answer what the site's other rows, and the way out, say about it.
func qualify(a Answer, want policy.Site, rows []chain.Row) Answer {
	var paths, methods, notes []string
	anyMethod := false
	for _, row := range rows {
		if row.Op == policy.OpReplay {
			notes = append(notes, "answered from the recording")
		} else if row.Op == policy.OpProxy && !sameHost(want.Host, "localhost") {
			notes = append(notes, "by way of "+row.Resource+" unless it is exempt, and the proxy picks the address")
		}
		site, err := row.Site()
		suffix, wildcard := strings.CutPrefix(site.Host, "*")
		if err != nil || site.Port != want.Port || !sameHost(site.Host, want.Host) && (!wildcard || !strings.HasSuffix(want.Host, suffix)) {
			continue
		}
		switch w := cmp.Or(row.Where, new(policy.Where)); {
		case !grantsRequests(row, site, site), site.Op != want.Op && site.Op != policy.OpTCP && want.Op != policy.OpTCP:
		case !grantsRequests(row, site, want):
			paths = append(paths, site.Path)
		default:
			methods, anyMethod = append(methods, w.Methods...), anyMethod || w.Methods == nil
			if w.MaxBytes != nil || w.Count != nil || w.Total != nil {
				notes = append(notes, "within the limits of "+row.String())
			}
		}
	}
	if !a.Allowed {
		if paths != nil {
			a.Reason = "the rows allow only " + strings.Join(slices.Compact(paths), ", ") + " there"
		}
		return a
	}
	if slices.Sort(methods); !anyMethod && methods != nil {
		notes = append(notes, "only for "+strings.Join(slices.Compact(methods), ", "))
	}
	a.Reason = strings.TrimPrefix(strings.Join(append([]string{a.Reason}, notes...), ", "), ", ")
	return a
}
