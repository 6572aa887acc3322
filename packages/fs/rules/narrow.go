package fsrules

import (
	"fmt"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// narrowRows adds the layer's rows. The app's restrict, but "executable" allows, and
// another subject's rows grant as they restrict.
func narrowRows(n *narrow.Narrowing, d *policy.Door, limit []policy.Row) bool {
	if len(limit) == 0 && !n.Layer.Whole {
		return true
	}
	root := "/"
	if named := policy.DoorIn(n.Layer.Doors, Name); named != nil && named.Root != "" {
		root = named.Root
	}
	if d.Root != root && d.Root != "" && len(limit) > 0 {
		n.Refuse(d.Role(), "the door's root "+d.Root, "the layer's rows are rooted at "+root)
	}
	ofApp := func(r policy.Row) bool { return r.For() == policy.RoleApp }
	sameOthers := fmt.Sprint(slices.DeleteFunc(slices.Clone(d.Rows), ofApp)) == fmt.Sprint(slices.DeleteFunc(slices.Clone(limit), ofApp))
	var more []policy.Row
	var executable []policy.Row
	for _, row := range limit {
		w := row.Conditions()
		if w.Executable && ofApp(row) {
			executable = append(executable, policy.Row{Resource: row.Resource, Op: policy.OpExec})
		}
		w.Executable = false
		if ofApp(row) && row.With(w).Where != nil {
			more = append(more, row.With(w))
		}
	}
	rows, mayExecute := d.Rows[:0], narrow.Real(nil).Roots(executable, policy.OpExec)
	for _, row := range d.Rows {
		left := []policy.Row{row}
		if w := row.Conditions(); !ofApp(row) && !sameOthers {
			left = nil
		} else if w.Executable && ofApp(row) && !mayExecute.Covers(row.Resource) {
			w.Executable = false
			left[0].Where = &w
		}
		rows = n.Keep(rows, d.Role(), row, left)
	}
	d.Rows = rows
	vocabulary.Restrict(n, d, more, vocabulary.Implies)
	return true
}

// keepToNeeds holds a door to the needs that a layer has left it, since the kernel grants a file's whole folder.
func keepToNeeds(d, before *policy.Door) {
	if d.Root != "/" || slices.Equal(d.Needs, before.Needs) {
		return
	}
	within := []string{}
	for _, row := range policy.WithOp(d.Needs, policy.OpWrite) {
		within = append(within, row.Resource)
	}
	d.Rows = append(d.Rows, policy.Row{Resource: "/", Op: policy.OpAny, Where: &policy.Where{Within: within}})
}
