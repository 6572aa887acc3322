package netrules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Decide answers for a connection, from the table that the door itself would use. It
// looks no name up, so where the verdict depends on the address, the reason says so.
func (Vocabulary) Decide(subject string, d policy.Door, app []policy.Row) (vocabulary.Decision, bool) {
	want, err := netsite.Parse(subject)
	if err != nil {
		return vocabulary.Decision{}, false
	}
	a := vocabulary.Decision{Subject: want.String(), Op: want.Op}
	if row := policy.PortRow(policy.OpConnect, int(want.Port)); slices.Contains(app, row) {
		a.Allowed, a.Row = true, &row
		return a, true
	}
	tables, err := sitetable.Compile(slices.DeleteFunc(slices.Clone(d.Rows), func(r policy.Row) bool { return netsite.IsSetting(r.Op) && r.Op != netsite.OpResolve }))
	if err != nil {
		a.Reason = "the net door " + err.Error()
		return a, true
	}
	table := tables.For(policy.RoleApp)
	host, _ := sitetable.ParseHost(strings.Replace(want.Host, "*", "_", 1)) // a name that only wildcards cover
	found := table.Lookup(host, want.Port)
	if want.Op != netsite.OpTCP {
		found = found.Speaking(want.Op)
	}
	if known := found.Addresses(); known != nil {
		found = found.At(known[0])
	}
	var reasons []string
	switch g := found.Under(cmp.Or(want.Path, "/")); {
	case g.Allowed():
		a.Allowed, a.Row, reasons = true, &g.Rows()[0], conditionsOn(g, want, d.Rows)
	case found.Allowed():
		reasons = []string{"the rows allow only " + strings.Join(pathsOf(found), ", ") + " there"}
	case table.Approved(found).Allowed():
		reasons = []string{"no row lists it, so a connection waits for `sharness-ai approve`"}
	default:
		reasons = []string{"no row lists it"}
	}
	if spelled := table.Spellings(host, want.Port); len(spelled) > 1 {
		reasons = append(reasons, "and only the rows of "+strings.Join(spelled, " or of ")+" count, by the address that the client picks")
	}
	a.Reason, a.Flag, a.Key = strings.TrimPrefix(strings.Join(reasons, ", "), "and "), "--sites", "network.sites"
	return a, true
}

func pathsOf(g sitetable.Grant) (paths []string) {
	for _, row := range g.Rows() {
		site, _ := netsite.Of(row) // the table has read it
		paths = append(paths, site.Path)
	}
	return policy.Distinct(paths)
}

// conditionsOn says what the site's rows, and the way out, add to a yes.
func conditionsOn(g sitetable.Grant, want netsite.Site, rows []policy.Row) (notes []string) {
	if !g.Exact() && !g.Pinned() {
		notes = append(notes, "if its address is public")
	}
	for _, row := range g.LimitRows(cmp.Or(want.Path, "/")) {
		notes = append(notes, "within the limits of "+row.String())
	}
	for _, row := range rows {
		if row.Op == netsite.OpReplay {
			notes = append(notes, "answered from the recording")
		} else if row.Op == netsite.OpProxy && !g.Host.IsLocalhost() {
			notes = append(notes, "by way of "+row.Resource+" unless it is exempt, and the proxy picks the address")
		}
	}
	var methods []string
	for _, row := range g.Rows() {
		if row.Conditions().Methods == nil {
			return notes
		}
		methods = append(methods, row.Where.Methods...)
	}
	slices.Sort(methods)
	return append(notes, "only for "+strings.Join(slices.Compact(methods), ", "))
}
