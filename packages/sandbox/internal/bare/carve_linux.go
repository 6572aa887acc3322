package bare

import (
	"io/fs"
	"os"
	"path"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// rules returns the Landlock rules for the grants of a finished list of mounts.
//
// Landlock's rights flow down, and nothing takes them away again. So where a
// mount would have covered part of a grant, the rules name its siblings.
func rules(mounts []spec.Mount) (list []spec.Rule) {
	for _, grant := range mounts {
		if grant.Kind != spec.Bind {
			continue
		}
		var holes []spec.Mount
		for _, m := range mounts {
			// What is written to must stay whole. Binding has refused the holes that matter.
			if !grant.Rights.Has(spec.Write) && m.Path != grant.Path && policy.Within(m.Path, grant.Path) && withholds(m, grant.Rights) {
				holes = append(holes, m)
			}
		}
		list = carve(list, spec.Rule{Path: grant.Source, Dir: grant.Dir, Rights: grant.Rights}, holes)
	}
	return list
}

func withholds(m spec.Mount, rights spec.Rights) bool {
	if m.Kind == spec.Bind {
		return m.Rights&rights != rights
	}
	return m.Kind != spec.Text && m.Kind != spec.Link
}

// carve appends rules that grant all of whole except the holes.
func carve(list []spec.Rule, whole spec.Rule, holes []spec.Mount) []spec.Rule {
	if len(holes) == 0 {
		return append(list, whole)
	}
	beneath, listable := map[string][]spec.Mount{}, whole.Rights.Has(spec.Read|spec.List)
	for _, hole := range holes {
		if hole.Path == whole.Path {
			return list
		}
		child := hole.Path
		for path.Dir(child) != whole.Path {
			child = path.Dir(child)
		}
		beneath[child] = append(beneath[child], hole)
		listable = listable && (!hole.Dir || hole.Rights.Has(spec.List)) // the right to list flows down too
	}
	if listable {
		list = append(list, spec.Rule{Path: whole.Path, Dir: true, Rights: spec.List})
	}
	entries, _ := os.ReadDir(whole.Path) // what cannot be listed is not granted
	for _, entry := range entries {
		if child := path.Join(whole.Path, entry.Name()); entry.Type() != fs.ModeSymlink {
			list = carve(list, spec.Rule{Path: child, Dir: entry.IsDir(), Rights: whole.Rights}, beneath[child])
		}
	}
	return list
}
