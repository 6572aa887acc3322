package bashrules

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// Narrow narrows the profiles and programs on offer, and adds the layer's rules
// about words. In a layer, a run row for "/" is a condition on every profile.
func (Vocabulary) Narrow(n *narrow.Narrowing, d *policy.Door, limit []policy.Row) bool {
	isRun := func(r policy.Row) bool { return r.Op == OpRun }
	offered := slices.ContainsFunc(d.Rows, isRun)
	if n.Layer.Bound(Name) {
		vocabulary.KeepGrants(n, d, policy.WithOp(limit, OpRun), isRun, func(have, _ policy.Op) policy.Op { return have })
	}
	runs := policy.WithOp(d.Rows, OpRun)
	if offered && len(runs) == 0 {
		return false
	}
	more := policy.WithOp(limit, OpArgs)
	for _, row := range policy.WithOp(limit, OpRun) {
		for i := 0; row.Resource == "/" && i < len(runs); i++ {
			more = append(more, policy.Row{Subject: runs[i].Subject, Resource: runs[i].Resource, Op: OpRun, Where: row.Where})
		}
	}
	vocabulary.Restrict(n, d, more, vocabulary.Implies)
	return programs(n, d, policy.WithOp(limit, policy.OpExec))
}

// programs returns false if none is left, since a door without exec rows runs any.
func programs(n *narrow.Narrowing, d *policy.Door, limit []policy.Row) bool {
	if len(limit) == 0 {
		return true
	}
	if len(policy.WithOp(d.Rows, policy.OpExec)) == 0 {
		d.Rows = append(d.Rows, limit...)
		n.Take(d.Role(), policy.Row{Op: policy.OpExec, Resource: "of any program"}, limit...)
		return true
	}
	bounds, rows := []*narrow.Roots{n.Real.Roots(limit, policy.OpExec)}, []policy.Row{}
	for _, row := range d.Rows {
		if row.Op == policy.OpExec {
			rows = n.Keep(rows, d.Role(), row, n.Within(policy.App{}, row, bounds))
		} else {
			rows = append(rows, row)
		}
	}
	d.Rows = policy.Distinct(rows)
	return len(policy.WithOp(rows, policy.OpExec)) > 0
}

// Finish narrows the sandbox of each profile that is still offered.
func (Vocabulary) Finish(n *narrow.Narrowing) {
	bash := policy.DoorIn(n.Manifest.Doors, Name)
	if bash == nil {
		return
	}
	offers := func(d *policy.Door) map[string]bool {
		profiles := map[string]bool{}
		for _, row := range policy.WithOp(d.Rows, OpRun) {
			profiles[row.Resource] = true
		}
		return profiles
	}
	before, now := offers(policy.DoorIn(n.Before.Doors, Name)), offers(bash)
	for _, p := range n.Before.Commands {
		if before["/"+p.Profile] && !now["/"+p.Profile] {
			continue
		}
		role := n.Doors.CommandRole(p.Profile)
		limit := policy.CommandProfile{SitesOf: p.SitesOf, Sandbox: n.Layer.App}
		if i := slices.IndexFunc(n.Layer.Commands, func(l policy.CommandProfile) bool { return l.Profile == p.Profile }); i >= 0 {
			limit = n.Layer.Commands[i]
		} else if n.Layer.Whole {
			limit = policy.CommandProfile{}
		}
		if p.SitesOf != limit.SitesOf && n.HasSites(p.SitesOf) {
			p.SitesOf = ""
			n.TakeText(role, "the sites of "+role)
		}
		p.Sandbox = onlyPrograms(n, role, n.Sandbox(role, p.Sandbox, limit.Sandbox))
		n.Lower(role, &p.Sandbox.Limits.Seconds, n.Layer.CommandSeconds, "seconds for a command")
		n.Manifest.Commands = append(n.Manifest.Commands, p)
	}
}

// onlyPrograms has the kernel hold the layer's list of programs for a command's
// descendants too. What could be run stays readable.
func onlyPrograms(n *narrow.Narrowing, of string, s policy.App) policy.App {
	allowed := policy.WithOp(n.Layer.Rows[Name], policy.OpExec)
	if len(allowed) == 0 {
		return s
	}
	bounds, rows := []*narrow.Roots{n.Real.Roots(allowed, policy.OpExec)}, []policy.Row{}
	for _, row := range s.Rows {
		left := []policy.Row{row}
		if row.Op == policy.OpExec && !bounds[0].Covers(row.Resource) {
			left = append(n.Within(s, row, bounds), policy.Row{Resource: row.Resource, Op: policy.OpRead})
		}
		rows = n.Keep(rows, of, row, left)
	}
	s.Rows = policy.Distinct(rows)
	if s.ExecReadable {
		s.Rows, s.ExecReadable = n.RunOnly(of, s, bounds), false
	}
	return s
}
