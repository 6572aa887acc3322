package netrules

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// approvable is a region within which a layer lets the person say yes.
type approvable struct {
	region
	// granted tells a grant from a row that asks.
	granted bool
}

// askRegion returns the connections that a row lets the person approve. Its port
// is 0 for every port.
func askRegion(row policy.Row) (region, bool) {
	site, err := netsite.Asked(row)
	return region{Site: site, subject: row.Subject}, err == nil
}

// narrowAsks returns what is left of a row that asks: what the layer grants outright, or
// asks about itself. An approved connection is not read, so a grant with a path,
// methods, a size or a count leaves nothing to approve.
func narrowAsks(n *narrow.Narrowing, row policy.Row, limit *sortedRows) (left []policy.Row) {
	r, ok := askRegion(row)
	if !n.Layer.Bound(Name) {
		return []policy.Row{row}
	} else if !ok {
		return nil
	}
	var limited regions
	for _, l := range limit.limits {
		limited.add(l)
	}
	var parts []region
	for _, bound := range limit.approvable {
		at, l := r, bound.region
		if at.Port == 0 {
			at.Port = l.Port
		} else if l.Port == 0 {
			l.Port = at.Port
		}
		part, ok := at.meet(l)
		overlaps := func(other region) bool { _, ok := part.meet(other); return ok }
		switch {
		case !ok, part.Path != "", part.where.Methods != nil:
		case bound.granted && slices.ContainsFunc(limited.touching(part), overlaps):
		case part.Site == r.Site:
			return []policy.Row{row}
		default:
			parts = append(parts, part)
		}
	}
	for _, part := range outermost(parts) {
		row := part.AskRow()
		row.Subject = r.subject
		left = append(left, row)
	}
	return left
}
