package dbrules

import (
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Describe says what is behind the door, and what the app may do with it.
func (Vocabulary) Describe(d policy.Door, s *vocabulary.Summary) {
	source, acts := d.Root, []string{}
	for _, row := range d.Rows {
		switch {
		case row.Op == OpPostgres:
			source = row.Resource
		case row.Where == nil && row.Resource == "/":
			acts = append(acts, string(row.Op)+" any table")
		default:
			acts = append(acts, row.String())
		}
	}
	if d.Mode == policy.Twin {
		source = strings.TrimSuffix("a database in memory, copied from "+source, ", copied from ")
	}
	s.Lines = append(s.Lines, "the db door serves "+source+": "+policy.List(acts, policy.MostListed))
	s.Covered = append(s.Covered, masks(d.Root)...)
}
