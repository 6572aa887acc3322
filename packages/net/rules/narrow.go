package netrules

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// sortedRows are one subject's rows of the net door, by what they do. A row with a
// size or a count is among both the grants and the limits.
type sortedRows struct {
	grants, bindings regions
	limits           []region
	approvable       []approvable
	// bound names the secrets that have bindings, and pinned the hosts that have pins.
	bound, pinned map[string]bool
}

func sitesOf(rows []policy.Row, subjects ...string) *sortedRows {
	s := &sortedRows{bound: map[string]bool{}, pinned: map[string]bool{}}
	for _, row := range rows {
		if !slices.Contains(subjects, row.For()) {
			continue
		}
		r, ok := regionOf(row)
		switch {
		case row.Op == netsite.OpResolve:
			s.pinned[row.Resource] = true
		case ok && r.where.Secret != "":
			s.bindings.add(r)
			s.bound[r.where.Secret] = true
		case ok:
			s.grants.add(r)
			s.approvable = append(s.approvable, approvable{r, true})
		case row.Op == netsite.OpAsk:
			if r, ok := askRegion(row); ok {
				s.approvable = append(s.approvable, approvable{r, false})
			}
		}
		if ok && r.limited() {
			s.limits = append(s.limits, r)
		}
	}
	return s
}

// Narrow narrows the sites. Grants add up, while every size and count holds.
func (Vocabulary) Narrow(n *narrow.Narrowing, d *policy.Door, limit []policy.Row) bool {
	var subjects []string
	for _, row := range d.Rows {
		subjects = append(subjects, row.For())
	}
	subjects = policy.Distinct(subjects)
	if len(subjects) > maxSubjects {
		n.Refuse(d.Role(), "the door's rows", "they are for more than 64 subjects")
		return true
	}
	left := make([][]policy.Row, len(d.Rows))
	var imposed []policy.Row
	for _, subject := range subjects {
		imposed = append(imposed, narrowSites(n, d, subject, sitesOf(limit, n.Subjects(subject)...), left)...)
	}
	rows := []policy.Row{}
	for i, row := range d.Rows {
		rows = n.Keep(rows, d.Role(), row, left[i])
	}
	has := map[string]bool{}
	for _, row := range rows {
		has[row.String()] = true
	}
	for _, row := range imposed {
		if !has[row.String()] {
			rows, has[row.String()] = append(rows, row), true
			n.Impose(d.Role(), row.String())
		}
	}
	d.Rows = policy.DistinctBy(rows, policy.Row.String)
	narrowRoutes(n, d, limit)
	return true
}

const maxSubjects = 64

// narrowSites fills in what is left of each of a subject's rows, and returns the rows
// that hold the layer's sizes and counts.
func narrowSites(n *narrow.Narrowing, d *policy.Door, subject string, limit *sortedRows, left [][]policy.Row) (imposed []policy.Row) {
	own := sitesOf(d.Rows, subject)
	var granted, limited regions
	each := func(do func(i int, r region)) {
		for i, row := range d.Rows {
			if r, ok := regionOf(row); row.For() != subject {
				continue
			} else if ok {
				do(i, r)
			} else if row.Op == netsite.OpAsk {
				left[i] = narrowAsks(n, row, limit)
			} else if netsite.IsSetting(row.Op) || !n.Layer.Bound(Name) {
				left[i] = []policy.Row{row}
			}
		}
	}
	each(func(i int, r region) {
		if r.where.Secret != "" {
			return
		}
		parts := []region{r}
		left[i] = d.Rows[i : i+1]
		if n.Layer.Bound(Name) && !limit.grants.covers(r) {
			parts = narrowParts(n, d.Role(), r.bare(), limit, own)
			left[i] = rowsOf(parts)
		}
		for _, part := range parts {
			granted.add(part.bare())
		}
	})
	each(func(i int, r region) {
		if r.where.Secret != "" {
			left[i] = narrowBinding(n, d.Rows[i], r, limit, own, &granted)
		} else if r.limited() && (len(left[i]) != 1 || left[i][0] != d.Rows[i]) {
			left[i] = rowsOf(spread(r, &granted))
		}
		for _, row := range left[i] {
			if r, _ := regionOf(row); r.limited() {
				limited.add(r)
			}
		}
	})
	for _, l := range limit.limits {
		parts := spread(l, &granted)
		holds := func(r region) bool {
			quota := l.where
			quota.Methods, quota.Secret = nil, ""
			return vocabulary.Implies(r.where, quota) && !slices.ContainsFunc(parts, func(part region) bool { return !part.within(r) })
		}
		if len(parts) > 0 && !slices.ContainsFunc(limited.above(parts[0]), holds) {
			imposed = append(imposed, rowsOf(parts)...)
		}
	}
	return imposed
}

// narrowParts returns what the layer allows of a grant that it does not cover.
func narrowParts(n *narrow.Narrowing, of string, r region, limit, own *sortedRows) (parts []region) {
	for _, l := range limit.grants.touching(r) {
		part, ok := r.meet(l)
		if ok && r.wildcard() && !part.wildcard() && !own.pinned[part.Host] {
			// A wildcard reaches only public addresses, and a row for one host would reach private ones too.
			if !own.grants.covers(part) {
				n.Record(policy.Taken{Of: of, Row: part.row().String(), Note: "the policy has it only by a wildcard; name it there too"})
			}
		} else if ok {
			parts = append(parts, part)
		}
	}
	return outermost(parts)
}

// spread returns rows that put r's sizes and counts on all that is granted within
// r, and that grant no more. Each row has a count of its own, so they share r's.
func spread(r region, granted *regions) (parts []region) {
	for _, g := range granted.touching(r) {
		if part, ok := g.meet(r); ok {
			if g.wildcard() && !part.wildcard() && !slices.ContainsFunc(granted.above(part), func(o region) bool { return !o.wildcard() && part.within(o) }) {
				part.Host = g.Host // see narrowParts
			}
			parts = append(parts, part)
		}
	}
	parts = outermost(parts)
	for i := range parts {
		parts[i].where = share(r.where, parts[i].where.Methods, len(parts))
		parts[i].where.Secret = ""
	}
	return parts
}

func share(w policy.Where, methods []string, among int) policy.Where {
	w.Methods = methods
	if w.Count != nil {
		w.Count = &policy.Count{Max: w.Count.Max / int64(among), Seconds: w.Count.Seconds}
	}
	if w.Total != nil {
		w.Total = &policy.Total{Max: w.Total.Max / int64(among), Seconds: w.Total.Seconds}
	}
	return w
}

// narrowBinding returns what is left of a row that binds a secret to a site.
func narrowBinding(n *narrow.Narrowing, row policy.Row, r region, limit, own *sortedRows, granted *regions) []policy.Row {
	reaches := func(grants *regions) bool {
		return slices.ContainsFunc(grants.touching(r), func(g region) bool { _, ok := r.meet(g); return ok })
	}
	parts := []region{r}
	if !n.MayUse(row) || !reaches(granted) && reaches(&own.grants) {
		parts = nil
	} else if n.Layer.Whole || limit.bound[r.where.Secret] {
		parts = nil
		for _, l := range limit.bindings.touching(r) {
			if part, ok := r.meet(l); ok && l.where.Secret == r.where.Secret {
				parts = append(parts, part)
			}
		}
	}
	parts = outermost(parts)
	if len(parts) == 1 && r.within(parts[0]) {
		return []policy.Row{row}
	}
	for i := range parts {
		parts[i].where = policy.Where{Methods: parts[i].where.Methods, Secret: r.where.Secret}
	}
	if r.limited() { // its sizes and counts hold for requests without the secret too
		parts = append(parts, spread(r, granted)...)
	}
	return rowsOf(parts)
}

func rowsOf(list []region) (rows []policy.Row) {
	for _, r := range list {
		rows = append(rows, r.row())
	}
	return rows
}
