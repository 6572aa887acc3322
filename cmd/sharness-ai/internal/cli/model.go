package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/say"
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// modelFlags are the flags of contain that are about the llm door.
type modelFlags struct {
	names  []string
	tokens int64
	script string
}

func (f *modelFlags) register(flags *pflag.FlagSet) {
	flags.StringSliceVar(&f.names, "model", nil, "allow only these `MODELS`, through the llm door; twin is a scripted one, and none turns the door off")
	flags.Int64Var(&f.tokens, "tokens", 0, "refuse calls of the model once this `NUMBER` of tokens is spent")
	flags.StringVar(&f.script, "model-script", "", "answer as the model from the turns in this JSON `FILE`, with no key")
}

// turns returns the model key that holds the script, or nil if there is none.
func (f *modelFlags) turns(files *inputFiles) (*policy.Model, error) {
	if f.script == "" {
		return nil, nil
	}
	in, err := files.add(policy.InputScript, f.script)
	if err != nil {
		return nil, fmt.Errorf("--model-script: %w", err)
	}
	m := &policy.Model{Twin: true}
	if err := json.Unmarshal(in.Data[:min(len(in.Data), policy.MaxBytes)], &m.Script, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf(`--model-script: %q is not a JSON array of {"when","text","tool","arguments"}: %w`, f.script, err)
	}
	return m, nil
}

// isModelRow reports whether a row is the llm door's, or the net door's for it.
func isModelRow(row chain.Row) bool {
	return strings.HasPrefix(row.Door, "sharness.llm.") || policy.Within(row.Subject, "llm")
}

// modelLines say where the model is, and what holds it.
func modelLines(w io.Writer, c chain.Chain) {
	door, ok := doorOf(c, "llm")
	if !ok {
		return
	} else if door.Mode == policy.Twin {
		say.Line(w, "the model is a scripted twin")
	}
	var rules []string
	for _, row := range door.Rows {
		switch row.Op {
		case policy.Op(policy.Anthropic), policy.Op(policy.OpenAI):
			if row.Where != nil {
				say.Line(w, "only the llm door reaches %s, with %s; the app holds a stand-in", row.Resource, row.Where.Secret)
			}
		case policy.OpReply:
		default:
			rules = append(rules, row.String())
		}
	}
	if rules != nil {
		say.Line(w, "the model's rows: %s", say.List(rules, mostListed))
	}
}

// tokensLine says what the session spent, and what it kept back.
func tokensLine(w io.Writer, c chain.Chain, r launcher.Result) {
	door, ok := doorOf(c, "llm")
	if !ok || r.Session == "" {
		return
	}
	var budgets []int64 // every row must hold, a layer's too
	for _, row := range door.Rows {
		if row.Op == policy.OpTokens && row.Resource == "/" && row.Where != nil && row.Where.Total != nil && row.Where.Total.Seconds == 0 {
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
