package rules

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/api"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Check holds a request to the rows that its body decides.
func (s *Set) Check(lane string, r *api.Request) error {
	if lane == llmrules.Quarantine && s.byOp[llmrules.OpAnswer] == nil {
		return wire.Deny("built-in: default deny", "the policy has no quarantined model").WithHint("add model.quarantine, with a schema")
	} else if r.Background {
		return wire.Deny("built-in: no background", "the door could neither count nor check an answer that is fetched later")
	}
	for _, row := range s.covering(llmrules.OpModels, lane) {
		for _, model := range r.Models() {
			if !policy.Listed(row.Where.Names, model) {
				return wire.Deny(row.String(), "the model %.256q is not listed", model).WithHint(fmt.Sprintf("--model %.256s", model))
			}
		}
	}
	tools := r.Tools()
	for _, row := range s.covering(llmrules.OpTools, lane) {
		if err := checkTools(row, tools); err != nil {
			return err
		}
	}
	if lane == llmrules.Quarantine && tools != nil {
		return wire.Deny("built-in: quarantine", "the quarantined model has no tools")
	}
	for _, row := range s.covering(llmrules.OpValues, lane) {
		if i := slices.IndexFunc(tools, func(t api.Tool) bool { return t.Hosted }); i >= 0 {
			return wire.Deny(row.String(), "the tool %.64q runs at the provider, so its results would reach the planner unchecked", tools[i].Names[0])
		}
		for i, input := range r.Inputs() {
			if !input.Task && (input.Opaque || !s.values.has(input.Text)) {
				return wire.Deny(row.String(), "input %d is neither the task nor an answer of the quarantined model", i+1)
			}
		}
	}
	return s.checkSeen(tools)
}

// checkSeen refuses a request whose tools a use row could not hold, because the door would not see the calls in time.
func (s *Set) checkSeen(tools []api.Tool) error {
	never := func(name string) bool {
		return slices.ContainsFunc(s.byOp[llmrules.OpUse], func(row policy.Row) bool {
			return row.Where != nil && row.Where.Never && policy.Within("/"+name, row.Resource)
		})
	}
	for _, row := range s.byOp[llmrules.OpUse] {
		name := strings.TrimPrefix(row.Resource, "/")
		for _, t := range tools {
			if t.Hosted && (slices.Contains(t.Names, name) || name == "" && never("")) {
				return wire.Deny(row.String(), "the row cannot hold: the provider runs %.64q before the door sees the call", t.Names[0]).WithHint("do not offer that tool")
			} else if t.Wraps(name) && !never(api.ScriptTool) {
				return wire.Deny(row.String(), "the row cannot hold: this client calls %q from scripts in its tool %q, where the door does not see the call", name, api.ScriptTool).
					WithHint("use a model that calls the tool directly, or hold commands with the bash door")
			}
		}
	}
	return nil
}

// checkTools passes a list whose own hash is named, or in which each tool's name or hash is.
func checkTools(row policy.Row, tools []api.Tool) error {
	names := row.Where.Names
	unlisted := func(t api.Tool) int {
		return slices.IndexFunc(t.Names, func(name string) bool { return !policy.Listed(names, name) })
	}
	i := slices.IndexFunc(tools, func(t api.Tool) bool { return unlisted(t) >= 0 && !slices.Contains(names, hash(t.Definition)) })
	if i < 0 {
		return nil
	}
	list := []byte{'['}
	for _, t := range tools {
		list = append(append(list, t.Definition...), ',')
	}
	list[len(list)-1] = ']'
	if slices.Contains(names, hash(list)) {
		return nil
	}
	return wire.Deny(row.String(), "the tool %.64q is not listed, or has changed", tools[i].Names[unlisted(tools[i])]).
		WithHint(fmt.Sprintf("list its name, its hash %s, or the whole list's, %s", hash(tools[i].Definition), hash(list)))
}

// hash is that of a value's form under RFC 8785, or of its text if it has none.
func hash(text []byte) string {
	canonical := jsontext.Value(slices.Clone(text))
	if canonical.Canonicalize() != nil {
		canonical = text
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(canonical))
}
