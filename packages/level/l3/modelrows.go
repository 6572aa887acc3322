package l3

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// modelRows returns the llm door's rows for one model key. Every row must hold,
// so a second key can only narrow what the first allows, but by its provider_tools.
func modelRows(m *policy.Model) (rows []policy.Row, _ error) {
	add := func(op policy.Op, resource string, where *policy.Where) {
		rows = append(rows, policy.Row{Resource: resource, Op: op, Where: where})
	}
	lanes := "/"
	if q := m.Quarantine; q != nil {
		add(policy.OpAnswer, policy.Quarantine, &policy.Where{Schema: q.Schema})
		add(policy.OpTools, policy.Quarantine, &policy.Where{Names: []string{}})
		add(policy.OpValues, policy.Planner, nil)
		if q.Names != nil {
			lanes = policy.Planner
			add(policy.OpModels, policy.Quarantine, &policy.Where{Names: q.Names})
		}
	}
	if m.Names != nil {
		add(policy.OpModels, lanes, &policy.Where{Names: m.Names})
	}
	if m.Tools != nil {
		add(policy.OpTools, "/", &policy.Where{Names: m.Tools})
	}
	for _, name := range m.ProviderTools { // one row each, so that a layer can take one away
		add(policy.OpProviderTools, "/", &policy.Where{Names: []string{name}})
	}
	for _, a := range m.Arguments {
		add(policy.OpUse, "/"+strings.TrimSuffix(a.Tool, "*"), &a.Where)
	}
	if t := m.Tokens; t != nil {
		add(policy.OpTokens, "/", &policy.Where{Total: &policy.Total{Max: t.Max, Seconds: t.Seconds}})
	}
	if m.Calls != nil {
		add(policy.OpCalls, "/", &policy.Where{Count: m.Calls})
	}
	if m.StallSeconds > 0 {
		add(policy.OpWait, strconv.FormatInt(m.StallSeconds, 10)+"s", nil)
	}
	for _, turn := range m.Script {
		text, err := json.Marshal(turn)
		if err == nil {
			err = (*jsontext.Value)(&text).Canonicalize()
		}
		if err != nil {
			return nil, err
		}
		add(policy.OpReply, string(text), nil)
	}
	return rows, nil
}
