package llmrules

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// modelRows returns the llm door's rows for one model key. Every row must hold,
// so a second key can only narrow what the first allows, but by its provider_tools.
func modelRows(m *Model) (rows []policy.Row, _ error) {
	add := func(op policy.Op, resource string, where *policy.Where) {
		rows = append(rows, policy.Row{Resource: resource, Op: op, Where: where})
	}
	lanes := "/"
	if q := m.Quarantine; q != nil {
		add(OpAnswer, Quarantine, &policy.Where{Schema: q.Schema})
		add(OpTools, Quarantine, &policy.Where{Names: []string{}})
		add(OpValues, Planner, nil)
		if q.Names != nil {
			lanes = Planner
			add(OpModels, Quarantine, &policy.Where{Names: q.Names})
		}
	}
	if m.Names != nil {
		add(OpModels, lanes, &policy.Where{Names: m.Names})
	}
	if m.Tools != nil {
		add(OpTools, "/", &policy.Where{Names: m.Tools})
	}
	for _, name := range m.ProviderTools { // one row each, so that a layer can take one away
		add(OpProviderTools, "/", &policy.Where{Names: []string{name}})
	}
	for _, a := range m.Arguments {
		add(OpUse, "/"+strings.TrimSuffix(a.Tool, "*"), &a.Where)
	}
	if t := m.Tokens; t != nil {
		add(OpTokens, "/", &policy.Where{Total: &policy.Total{Max: t.Max, Seconds: t.Seconds}})
	}
	if m.Calls != nil {
		add(OpCalls, "/", &policy.Where{Count: m.Calls})
	}
	if m.StallSeconds > 0 {
		add(OpWait, strconv.FormatInt(m.StallSeconds, 10)+"s", nil)
	}
	for _, turn := range m.Script {
		text, err := json.Marshal(turn)
		if err == nil {
			err = (*jsontext.Value)(&text).Canonicalize()
		}
		if err != nil {
			return nil, err
		}
		add(OpReply, string(text), nil)
	}
	return rows, nil
}
