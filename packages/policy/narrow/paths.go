package narrow

import (
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// pathOps are the ops that grant a path. Each is a noun too.
var pathOps = []policy.Op{policy.OpRead, policy.OpWrite, policy.OpExec, policy.OpSocket, policy.OpDevice}

// Roots is a union of subtrees. A nil one is unbounded.
type Roots struct {
	Tree[string]
	real Real
}

// Key is the path's words. By name, "~" and "." lie somewhere beneath the root.
func (r Real) Key(path string) []string {
	if r != nil {
		path = r(path)
	}
	if !strings.HasPrefix(path, "/") {
		path = "\x00" + path
	}
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

func (r Real) within(path, root string) bool {
	p, prefix := r.Key(path), r.Key(root)
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// Roots returns the resources of the rows with one of ops.
func (r Real) Roots(rows []policy.Row, ops ...policy.Op) *Roots {
	all := &Roots{real: r}
	for _, row := range rows {
		if slices.Contains(ops, row.Op) {
			all.Add(r.Key(row.Resource), row.Resource)
		}
	}
	return all
}

// Covers reports whether a path is within any of the subtrees.
func (r *Roots) Covers(path string) bool { return r == nil || r.Above(r.real.Key(path)) != nil }

// meet returns what is left of each path within all of the bounds.
func meet(paths []string, bounds ...*Roots) []string {
	for _, r := range bounds {
		var left []string
		for _, path := range paths {
			if r.Covers(path) {
				left = append(left, path)
			} else {
				left = append(left, r.Related(r.real.Key(path))...)
			}
		}
		paths = policy.Distinct(left)
	}
	return paths
}

// fileBounds is what a layer allows one sandbox, by op.
type fileBounds struct {
	by map[policy.Op][]*Roots
	// frozen is what the layer makes read-only.
	frozen *Roots
}

func (n *Narrowing) fileBounds(limit policy.App) fileBounds {
	bound := func(noun policy.Noun, ops ...policy.Op) []*Roots {
		if !n.Layer.Bound(noun) {
			return nil
		}
		return []*Roots{n.Real.Roots(limit.Rows, ops...)}
	}
	runs := []policy.Op{policy.OpExec}
	if limit.ExecReadable {
		runs = append(runs, policy.OpRead)
	}
	read := bound(policy.NounRead, policy.OpRead, policy.OpExec)
	device := bound(policy.NounDevice, policy.OpDevice)
	if device == nil { // a device row reads and writes whatever it names
		device = slices.Concat(bound(policy.NounRead, policy.OpRead, policy.OpExec), bound(policy.NounWrite, policy.OpWrite))
		for _, r := range device {
			r.Add(n.Real.Key("/dev"), "/dev")
		}
	}
	return fileBounds{frozen: n.Real.Roots(limit.Rows, policy.OpReadOnly), by: map[policy.Op][]*Roots{
		policy.OpRead: read, policy.OpExec: append(bound(policy.NounExec, runs...), read...),
		policy.OpWrite:  bound(policy.NounWrite, policy.OpWrite),
		policy.OpSocket: bound(policy.NounSocket, policy.OpSocket),
		policy.OpDevice: device,
	}}
}

// AllowsPath reports whether the layer lets the app have all of a path for op.
func (n *Narrowing) AllowsPath(path string, op policy.Op) bool {
	return slices.Equal(meet([]string{path}, n.fileBounds(n.Layer.App).by[op]...), []string{path})
}

// Within returns what is left of a sandbox's row. A grant above a private folder
// does not reach the host's, but one inside it would, so no such part is left.
func (n *Narrowing) Within(app policy.App, row policy.Row, bounds []*Roots) (left []policy.Row) {
	private := []string{"/tmp", "/var/tmp", "/dev", "/proc"}
	if app.Home != nil {
		private = append(private, "~")
	}
	for _, path := range meet([]string{row.Resource}, bounds...) {
		covered := path != row.Resource && slices.ContainsFunc(private, func(folder string) bool {
			return n.Real.within(path, folder) && !n.Real.within(row.Resource, folder)
		})
		if !covered {
			left = append(left, policy.Row{Resource: path, Op: row.Op})
		}
	}
	return left
}

// Keep adds what is left of a row to rows, and says so if that is not all of it.
func (n *Narrowing) Keep(rows []policy.Row, of string, row policy.Row, left []policy.Row) []policy.Row {
	if len(left) != 1 || left[0] != row {
		n.Take(of, row, left...)
	}
	return append(rows, left...)
}

// rows narrows a sandbox's paths and ports.
func (n *Narrowing) rows(of string, app, limit policy.App) []policy.Row {
	b, rows, ports := n.fileBounds(limit), []policy.Row{}, setOf(limit.Rows)
	masked, read := n.Real.Roots(app.Rows, policy.OpReadOnly), n.Real.Roots(app.Rows, policy.OpRead)
	for _, row := range app.Rows {
		left := []policy.Row{row}
		switch {
		case slices.Contains(pathOps, row.Op):
			left = n.Within(app, row, b.by[row.Op])
		case !row.Op.IsMask() && n.Layer.Bound(policy.Noun(row.Op)) && !ports[row]:
			left = nil
		}
		if row.Op == policy.OpExec { // what could be run could be read
			runs := n.Real.Roots(left, policy.OpExec)
			for _, part := range n.Within(app, policy.Row{Resource: row.Resource, Op: policy.OpRead}, b.by[policy.OpRead]) {
				if !runs.Covers(part.Resource) && !read.Covers(part.Resource) {
					left = append(left, part)
				}
			}
		}
		if row.Op == policy.OpWrite && !masked.Covers(row.Resource) {
			left = slices.DeleteFunc(left, func(r policy.Row) bool { return b.frozen.Covers(r.Resource) })
		}
		rows = n.Keep(rows, of, row, left)
	}
	return policy.Distinct(rows)
}

// masks adds the layer's to rows.
func (n *Narrowing) masks(of string, rows []policy.Row, limit policy.App) []policy.Row {
	has, frozen := setOf(rows), Real(nil).Roots(rows, policy.OpReadOnly)
	writes := len(policy.WithOp(rows, policy.OpWrite, policy.OpDevice)) > 0
	// The mask of a guarded path does not hold its door, so one beneath it is still needed.
	served := n.Real.Roots(PathRows(policy.App{}, n.Before.Doors, nil), policy.OpWrite)
	guards := setOf(slices.Concat(n.Layer.Needs, PathRows(policy.App{}, n.Layer.Doors, nil)))
	reviewed := Real(nil).Roots(rows, policy.OpReview)
	for _, row := range limit.Rows {
		if row.Op == policy.OpReview && reviewed.Covers(row.Resource) {
			continue
		}
		againstWrites := row.Op == policy.OpReadOnly || row.Op == policy.OpShield
		forDoor := of == policy.RoleApp && served.Covers(row.Resource) && !guards[policy.Row{Resource: row.Resource, Op: policy.OpWrite}]
		if !row.Op.IsMask() || has[row] || againstWrites && frozen.Covers(row.Resource) && !forDoor || row.Op == policy.OpWatch && of != policy.RoleApp {
			continue
		}
		if againstWrites && !writes && of != policy.RoleApp { // a door takes its masks from the app's rows
			continue
		}
		rows, has[row] = append(rows, row), true
		if row.Op == policy.OpHide || (againstWrites || row.Op == policy.OpReview) && (writes || n.doorWrites()) {
			n.Impose(of, row.String())
		}
	}
	return rows
}

func (n *Narrowing) doorWrites() bool {
	return slices.ContainsFunc(n.Manifest.Doors, func(d policy.Door) bool { return d.Root != "" })
}

func setOf[T comparable](list []T) map[T]bool {
	set := make(map[T]bool, len(list))
	for _, item := range list {
		set[item] = true
	}
	return set
}

// PathRows returns the rows of the app, of what the doors need, and of the commands.
func PathRows(app policy.App, doors []policy.Door, commands []policy.CommandProfile) []policy.Row {
	rows := slices.Clone(app.Rows)
	for _, d := range doors {
		rows = append(rows, NeedsOf(d)...)
	}
	for _, p := range commands {
		rows = append(rows, p.Sandbox.Rows...)
	}
	return rows
}

// Forbids reports whether a layer would not let the app have a row: a path to
// read, write or run, or a site.
func Forbids(doors policy.Vocabularies, l policy.Layer, row policy.Row, real Real) bool {
	n := &Narrowing{Doors: doors, Layer: &l, Real: real}
	if !slices.Contains(pathOps, row.Op) {
		return n.BoundsSites() && n.AllowedOf(row, policy.RoleApp, doors.CommandsDoor()) == nil
	}
	b := n.fileBounds(l.App)
	return row.Op == policy.OpWrite && b.frozen.Covers(row.Resource) ||
		slices.ContainsFunc(b.by[row.Op], func(r *Roots) bool { return !r.Covers(row.Resource) })
}
