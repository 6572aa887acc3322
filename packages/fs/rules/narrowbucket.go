package fsrules

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// Narrow implements [narrow.Narrower]. A layer that names a bucket allows only that
// one, beneath that prefix, and its paths start there.
func (Vocabulary) Narrow(n *narrow.Narrowing, d *policy.Door, limit []policy.Row) bool {
	keepToNeeds(d, policy.DoorIn(n.Before.Doors, Name))
	own, rules, err := BucketOf(d.Rows)
	allowed, limit, limitErr := BucketOf(limit)
	if err := cmp.Or(err, limitErr); err != nil {
		n.Refuse(d.Role(), "the door's bucket", err.Error())
		return true
	}
	netKnown := policy.DoorIn(n.Manifest.Doors, n.Doors.SitesDoor()) != nil
	switch {
	case own == nil:
		return narrowRows(n, d, limit)
	case slices.ContainsFunc(d.Rows, func(r policy.Row) bool { return !n.MayUse(r) }),
		d.Mode == policy.Live && netKnown && !n.HasSites(d.Role()),
		allowed != nil && !overlaps(own, allowed, d.Mode):
		return false
	case allowed != nil:
		limit = rebase(limit, allowed.Root(), own.Root())
	}
	return narrowRows(n, d, slices.DeleteFunc(limit, func(r policy.Row) bool { return idle(r, rules) }))
}

func overlaps(own, allowed *Bucket, mode policy.Mode) bool {
	return own.Name == allowed.Name && (mode == policy.Twin || own.Endpoint == allowed.Endpoint) &&
		(policy.Within(own.Root(), allowed.Root()) || policy.Within(allowed.Root(), own.Root()))
}

// rebase restates rows whose paths start at one prefix for a door whose paths
// start at another, and keeps that door within the first.
func rebase(rows []policy.Row, from, to string) (moved []policy.Row) {
	// move returns "" for a path that has nothing in common with the door's.
	move := func(p string) string {
		switch whole := path.Join(from, p); {
		case policy.Within(to, whole):
			return "/"
		case policy.Within(whole, to):
			return path.Join("/", strings.TrimPrefix(whole, to))
		}
		return ""
	}
	if root := move("/"); root != "/" {
		for _, op := range []policy.Op{policy.OpRead, policy.OpWrite} {
			moved = append(moved, policy.Row{Resource: "/", Op: op, Where: &policy.Where{Within: []string{root}}})
		}
	}
	for _, row := range rows {
		w := row.Conditions()
		row.Resource = move(row.Resource)
		if row.Resource == "" {
			continue
		}
		if listed := w.Within; listed != nil {
			w.Within = nil
			for _, p := range listed {
				p = move(p)
				if p != "" {
					w.Within = append(w.Within, p)
				}
			}
			w.Never = w.Never || w.Within == nil
			if slices.Contains(w.Within, "/") {
				w.Within = nil
			}
		}
		if w.After != "" {
			// The door cannot see what lies outside its prefix, and takes its root to exist.
			w.After = move(w.After)
			if from != to && len(w.After) <= 1 {
				w.Never, w.After = true, ""
			}
		}
		moved = append(moved, row.With(w))
	}
	return moved
}

// idle reports whether a row only puts conditions on changes, where the door's own rows allow none.
func idle(row policy.Row, own []policy.Row) bool {
	if w := row.Conditions(); row.Op == policy.OpRead || w.Never || w.Within != nil || w.Executable || row.For() != policy.RoleApp {
		return false
	}
	related := func(p string) bool { return policy.Within(p, row.Resource) || policy.Within(row.Resource, p) }
	return slices.ContainsFunc(policy.WithOp(own, policy.OpWrite, policy.OpAny), func(r policy.Row) bool {
		w := r.Conditions()
		return r.For() == policy.RoleApp && policy.Within(row.Resource, r.Resource) &&
			(w.Never || w.Within != nil && !slices.ContainsFunc(w.Within, related))
	})
}
