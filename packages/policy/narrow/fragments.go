package narrow

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// fragments lets those of level 1 pass that only take away, or that the layer has too.
func (n *Narrowing) fragments() {
	type entry struct{ role, mount string }
	key := func(f policy.Fragment, m policy.Mount) entry {
		return entry{cmp.Or(f.Role, policy.RoleApp), fmt.Sprint(m)}
	}
	masks := []policy.MountKind{policy.MountHide, policy.MountReadOnly, policy.MountShield}
	has, allowed := map[entry]bool{}, map[entry]bool{}
	for _, f := range n.Layer.With {
		for _, m := range f.Mounts {
			allowed[key(f, m)] = true
		}
	}
	aboutFiles := slices.ContainsFunc(n.Layer.App.Rows, func(r policy.Row) bool { return r.Op.IsMask() }) || slices.ContainsFunc(pathOps, func(op policy.Op) bool { return n.Layer.Bound(policy.Noun(op)) })
	n.Manifest.With = slices.DeleteFunc(slices.Clone(n.Manifest.With), func(f policy.Fragment) bool { return !n.HasRole(f.Role) && n.HadRole(f.Role) })
	for _, f := range n.Manifest.With {
		for _, m := range f.Mounts {
			has[key(f, m)] = true
			if aboutFiles && !allowed[key(f, m)] && !slices.Contains(masks, m.Kind) {
				n.Refuse(key(f, m).role, fmt.Sprintf("the level-1 mount %s %s", m.Kind, m.Path), "a mount cannot be narrowed; write it as a row of level 3 or 2")
			}
		}
		for _, filter := range f.Seccomp {
			has[entry{cmp.Or(f.Role, policy.RoleApp), string(filter)}] = true
		}
	}
	for _, f := range slices.Concat(n.Layer.With, n.forOthers()) {
		if !n.HasRole(f.Role) {
			continue
		}
		role, added := cmp.Or(f.Role, policy.RoleApp), policy.Fragment{Level: 1, Notes: "layer " + n.Layer.Name, Role: f.Role}
		for _, m := range f.Mounts {
			switch what := fmt.Sprintf("the level-1 mount %s %s", m.Kind, m.Path); {
			case has[key(f, m)]:
			case slices.Contains(masks, m.Kind):
				added.Mounts = append(added.Mounts, m)
				n.Impose(role, what)
			case n.Layer.Whole && m.Kind != policy.MountBind:
				n.Refuse(role, "a sandbox without "+what, "that covers the host's path, and the policy must have it too")
			}
		}
		for _, filter := range f.Seccomp {
			if !has[entry{role, string(filter)}] {
				added.Seccomp = append(added.Seccomp, filter)
				n.Impose(role, "the seccomp filter "+string(filter))
			}
		}
		if added.Mounts != nil || added.Seccomp != nil {
			n.Manifest.With = append(n.Manifest.With, added)
		}
	}
}

// forOthers repeats the mounts that the layer has for the app, for its commands and
// each door that serves files, which would be ways around them.
func (n *Narrowing) forOthers() (more []policy.Fragment) {
	for _, f := range n.Layer.With {
		if n.Layer.Whole || cmp.Or(f.Role, policy.RoleApp) != policy.RoleApp {
			continue
		}
		for _, d := range n.Manifest.Doors {
			if d.Root != "" {
				more = append(more, policy.Fragment{Level: 1, Role: d.Role(), Mounts: f.Mounts})
			}
		}
		for _, p := range n.Manifest.Commands {
			more = append(more, policy.Fragment{Level: 1, Role: n.Doors.CommandRole(p.Profile), Mounts: f.Mounts, Seccomp: f.Seccomp})
		}
	}
	return more
}

// HasRole reports whether a role is left in the manifest.
func (n *Narrowing) HasRole(role string) bool { return n.roleIn(n.Manifest, role) }

// HadRole reports whether the manifest had a role before the layer.
func (n *Narrowing) HadRole(role string) bool { return n.roleIn(n.Before, role) }

func (n *Narrowing) roleIn(m *policy.Manifest, role string) bool {
	return role == "" || role == policy.RoleApp ||
		slices.ContainsFunc(m.Doors, func(d policy.Door) bool { return d.Role() == role }) ||
		slices.ContainsFunc(m.Commands, func(p policy.CommandProfile) bool { return n.Doors.CommandRole(p.Profile) == role })
}
