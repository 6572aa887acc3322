package api

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/tree"
)

// appCalls are the items of Responses that the app carries out.
var appCalls = []string{"function_call", "custom_tool_call", "local_shell_call", "shell_call", "computer_call", "apply_patch_call", "tool_search_call"}

// forApp returns what the model has written for the app in a message, block or item:
// text, and the arguments of the app's tools. Secrets are restored in just these, and
// redacted again when they come back. The rest is the provider's own, and passes
// unchanged both ways: thinking, which is signed, and the calls that the provider carries out.
func forApp(n *tree.Node) (places []*tree.Node) {
	switch kind := n.Text("type"); {
	case n == nil:
	case n.Kind() == '"':
		places = append(places, n)
	case n.Kind() == '[':
		for _, part := range n.Children() {
			places = append(places, forApp(part)...)
		}
	case kind == "text", kind == "output_text", kind == "input_text", kind == "refusal":
		places = append(places, n.Get("text"), n.Get("refusal"))
	case kind == "tool_use", slices.Contains(appCalls, kind) && !runsAtProvider(n):
		places = append(places, n.Get("input"), n.Get("arguments"), n.Get("action"), n.Get("actions"), n.Get("operation"))
	case kind == "message", kind == "":
		places = append(forApp(n.Get("content")), n.Get("refusal"), n.Get("function_call").Get("arguments"))
		for _, call := range n.Get("tool_calls").Children() {
			places = append(places, call.Get("function").Get("arguments"), call.Get("custom").Get("input"))
		}
	}
	return slices.DeleteFunc(places, func(n *tree.Node) bool { return n == nil })
}

func runsAtProvider(call *tree.Node) bool {
	return call.Get("environment").Text("type") == "container_reference" || call.Text("execution") == "server"
}
