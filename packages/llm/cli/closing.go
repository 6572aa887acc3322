package llmcli

import (
	"fmt"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// closing says what the session spent, and what it kept back.
func closing(door policy.Door, spent frontend.Spent) []string {
	var budgets []int64 // every row must hold, a layer's too
	for _, row := range door.Rows {
		if row.Op == llmrules.OpTokens && row.Resource == "/" && row.Where != nil && row.Where.Total != nil && row.Where.Total.Seconds == 0 {
			budgets = append(budgets, row.Where.Total.Max)
		}
	}
	lines := []string{fmt.Sprintf("%d tokens used", spent.Tokens)}
	if budgets != nil {
		lines[0] += fmt.Sprintf(", of a budget of %d", slices.Min(budgets))
	}
	if spent.KeptBack > 0 {
		lines = append(lines, fmt.Sprintf("secrets kept from the model's provider, which got stand-ins: %d", spent.KeptBack))
	}
	return lines
}
