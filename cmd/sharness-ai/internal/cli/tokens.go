package cli

import (
	"io"
	"slices"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/say"
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
)

// tokensLine says what the session spent, and what it kept back.
func tokensLine(w io.Writer, c chain.Chain, r launcher.Result) {
	door, ok := c.Door(llmrules.Name)
	if !ok || r.Session == "" {
		return
	}
	var budgets []int64 // every row must hold, a layer's too
	for _, row := range door.Rows {
		if row.Op == llmrules.OpTokens && row.Resource == "/" && row.Where != nil && row.Where.Total != nil && row.Where.Total.Seconds == 0 {
			budgets = append(budgets, row.Where.Total.Max)
		}
	}
	if budgets == nil {
		say.Line(w, "%d tokens used", r.Tokens)
	} else {
		say.Line(w, "%d tokens used, of a budget of %d", r.Tokens, slices.Min(budgets))
	}
	if r.KeptBack > 0 {
		say.Line(w, "secrets kept from the model's provider, which got stand-ins: %d", r.KeptBack)
	}
}
