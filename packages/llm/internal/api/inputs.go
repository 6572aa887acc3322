package api

import (
	"cmp"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/tree"
)

// Input is one thing that the model is told, by the user or by a tool.
type Input struct {
	Text string
	// Opaque says that it is not text: an image, a file, or a reference to something stored.
	Opaque bool
	// Task says that it is in the user's message that opens the conversation.
	Task bool
}

// Inputs returns them in order. System and developer messages are not among them.
func (r *Request) Inputs() (inputs []Input) {
	opening := !r.continues()
	var add func(content *tree.Node, task bool)
	add = func(content *tree.Node, task bool) {
		switch kind := content.Text("type"); {
		case content == nil:
		case content.Kind() == '"':
			inputs = append(inputs, Input{Text: string(content.Bytes()), Task: task})
		case content.Kind() == '[':
			for _, part := range content.Children() {
				add(part, task)
			}
		case kind == "text", kind == "input_text":
			add(content.Get("text"), task)
		case kind == "tool_result":
			add(content.Get("content"), false)
		default:
			inputs = append(inputs, Input{Opaque: true, Task: task})
		}
	}
	for _, item := range r.items() {
		role := item.Text("role")
		if role == "system" || role == "developer" {
			continue
		} else if !byModel(item) {
			add(cmp.Or(item.Get("content"), item.Get("output"), item), opening && (role == "user" || item.Kind() == '"'))
		}
		opening = false
	}
	return inputs
}
