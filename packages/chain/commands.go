package chain

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// commandRows returns what the commands of each profile have and the app has not.
func commandRows(doors policy.Vocabularies, m *policy.Manifest) (rows []Row) {
	for _, p := range m.Commands {
		for _, row := range p.Sandbox.Rows {
			if !slices.Contains(m.App.Rows, row) {
				row.Subject = doors.CommandRole(p.Profile)
				rows = append(rows, Row{Row: row})
			}
		}
		if seconds := p.Sandbox.Limits.Seconds; seconds > 0 {
			rows = append(rows, Row{Row: policy.Row{Subject: doors.CommandRole(p.Profile), Op: OpCap, Resource: "seconds"}, Limit: seconds})
		}
	}
	return rows
}

// asWritten returns a row as it was before it became the commands'.
func (r Row) asWritten() Row {
	if r.ofCommands {
		r.Subject = ""
	}
	return r
}
