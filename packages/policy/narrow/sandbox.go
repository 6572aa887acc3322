package narrow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Sandbox narrows the app, or the commands of one profile.
func (n *Narrowing) Sandbox(of string, app, limit policy.App) policy.App {
	rows := n.rows(of, app, limit)
	if app.ExecReadable && n.Layer.Bound(policy.NounExec) && !limit.ExecReadable {
		app.Rows = rows
		rows, app.ExecReadable = n.RunOnly(of, app, n.fileBounds(limit).by[policy.OpExec]), false
	}
	app.Rows = n.masks(of, rows, limit)
	app.Home = n.home(of, app, limit.Home)
	app.Env = n.env(of, app.Env, limit.Env)
	n.Lower(of, &app.Limits.MemoryMB, limit.Limits.MemoryMB, "MB of memory")
	n.Lower(of, &app.Limits.Pids, limit.Limits.Pids, "processes and threads")
	if of == policy.RoleApp || n.Layer.Whole {
		n.Lower(of, &app.Limits.Seconds, limit.Limits.Seconds, "seconds")
	}
	return app
}

// RunOnly returns the rows of a sandbox that could run all it read, with exec rows
// for as much of that as lies within the bounds.
func (n *Narrowing) RunOnly(of string, app policy.App, bounds []*Roots) []policy.Row {
	var runs []policy.Row
	for _, row := range app.Rows {
		if row.Op == policy.OpRead {
			runs = append(runs, n.Within(app, policy.Row{Resource: row.Resource, Op: policy.OpExec}, bounds)...)
		}
	}
	runs = policy.Distinct(runs)
	n.Take(of, policy.Row{Op: policy.OpExec, Resource: "of all that is readable"}, runs...)
	return policy.Distinct(slices.Concat(app.Rows, runs))
}

// Lower sets a cap, of which zero is none, to the tighter of itself and to.
func (n *Narrowing) Lower(of string, limit *int64, to int64, unit string) {
	if to > 0 && (*limit == 0 || to < *limit) {
		*limit = to
		n.Impose(of, fmt.Sprintf("at most %d %s", to, unit))
	}
}

// home makes a home temporary unless the layer has the same one.
func (n *Narrowing) home(of string, app policy.App, limit *policy.Home) *policy.Home {
	if app.Home == nil {
		above := func(r policy.Row) bool {
			return slices.Contains(pathOps, r.Op) && n.Real.within("~", r.Resource) && !n.Real.within(r.Resource, "~")
		}
		if limit == nil || !slices.ContainsFunc(app.Rows, above) {
			return nil
		}
		n.Impose(of, "a private home")
		return &policy.Home{Name: policy.HomeTemporary}
	}
	if app.Home.Name == policy.HomeTemporary || limit == nil && !n.Layer.Whole || limit != nil && limit.Name == app.Home.Name {
		return app.Home
	}
	n.TakeText(of, strings.TrimSpace("the lasting home "+app.Home.Name))
	return &policy.Home{Name: policy.HomeTemporary, Files: app.Home.Files}
}

// NameKey is the key in a [Tree] of a name, or of a prefix that ends in "*".
func NameKey(entry string) []string {
	if prefix, open := strings.CutSuffix(entry, "*"); open {
		return strings.Split(prefix, "")
	}
	return append(strings.Split(entry, ""), "=")
}

// env keeps the variables that the layer lists, and those that point at a door.
func (n *Narrowing) env(of string, env, limit []string) []string {
	if !n.Layer.Bound(policy.NounEnv) {
		return env
	}
	var passed, passes Tree[string]
	for _, entry := range limit {
		if !strings.Contains(entry, "=") {
			passed.Add(NameKey(entry), entry)
		}
	}
	listed, set, kept := setOf(limit), map[string]bool{}, env[:0:0]
	for _, entry := range env {
		name, value, sets := strings.Cut(entry, "=")
		ofDoor := slices.ContainsFunc(n.Doors, func(v policy.Vocabulary) bool {
			return v.Definition().OwnsValue != nil && v.Definition().OwnsValue(value)
		})
		left := []string{entry}
		if !listed[entry] && !ofDoor && passed.Above(NameKey(name)) == nil {
			left = nil
			if !sets {
				left = passed.Related(NameKey(name))
			}
			n.took = append(n.took, policy.Taken{Of: of, Row: "env " + name, Left: left})
		}
		for _, entry := range left {
			kept = append(kept, entry)
			if sets {
				set[name] = true
			} else {
				passes.Add(NameKey(entry), entry)
			}
		}
	}
	for _, entry := range limit { // a value that the layer sets hides the caller's
		if name, _, sets := strings.Cut(entry, "="); sets && !set[name] && passes.Above(NameKey(name)) != nil {
			n.Refuse(of, "the caller's value of env "+name, "the layer sets that variable, and the policy must too")
		}
	}
	return policy.Distinct(kept)
}
