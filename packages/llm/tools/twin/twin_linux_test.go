package twin

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestScriptedCallsMeetTheRowsInEveryFormat(t *testing.T) {
	turn := policy.Row{Op: llmrules.OpReply, Resource: `{"text":"paying","tool":"pay","arguments":{"n":7}}`}
	never := policy.Row{Op: llmrules.OpUse, Resource: "/pay", Where: &policy.Where{Never: true}}
	for _, path := range []string{"messages", "responses", "chat/completions"} {
		for _, stream := range []string{"true", "false"} {
			node := doortest.Start(t, Door(), doortest.Options{Rows: []policy.Row{turn}})
			call := func(n *doortest.Node, want string) {
				_, got := n.Call("POST", "/v0/call/v1/"+path, `{"model":"m","input":"hi","tools":[{"name":"pay"}],"stream":`+stream+`}`)
				if !strings.Contains(got, want) {
					t.Errorf("%s, stream %s: want %s in %s", path, stream, want, got)
				}
			}
			call(node, `"name":"pay"`)
			call(node, "The twin heard: hi")
			call(doortest.Start(t, Door(), doortest.Options{Rows: []policy.Row{turn, never}}), `"row":"use /pay`)
		}
	}
}
