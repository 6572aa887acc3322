package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
)

// writeRows gives every row a line with its mechanism. What that does not cover
// is the same for many rows, so it is said once, beneath.
func writeRows(w io.Writer, rows []chain.Row) error {
	table := [][]string{{"BARRIER", "HELD BY", "FROM", "ROW"}}
	var gaps []string
	for _, row := range rows {
		text := row.String()
		if gap := row.Uncovered; gap != "" {
			if !slices.Contains(gaps, gap) {
				gaps = append(gaps, gap)
			}
			text += fmt.Sprintf("  [%d]", slices.Index(gaps, gap)+1)
		}
		if row.Note != "" {
			text += "  (" + row.Note + ")"
		}
		table = append(table, []string{string(row.Barrier), row.HeldBy, row.From, text})
	}
	for i, gap := range gaps {
		table = append(table, []string{fmt.Sprintf("[%d] not covered: %s", i+1, gap)})
	}
	return frontend.WriteTable(w, table)
}
