package api

import (
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/tree"
)

// toolPreamble allows for the instructions that a provider adds when there are tools.
const toolPreamble = 1024

// unsized are the types of input whose tokens do not follow from their bytes.
var unsized = []string{
	"image", "document", "container_upload", "image_url", "file", "input_audio",
	"input_image", "input_file", "computer_screenshot", "item_reference", "compaction",
}

// MaxTokens returns the most tokens that a call of so many bytes can cost, or 0 if there is no telling.
func (r *Request) MaxTokens(f Format, size int) int64 {
	output := r.root.Count("max_tokens")
	switch f {
	case Responses:
		output = r.root.Count("max_output_tokens")
	case Chat:
		output = max(output, r.root.Count("max_completion_tokens")) * min(max(r.root.Count("n"), 1), 1024)
	}
	tools := r.Tools()
	compacts := func(edit *tree.Node) bool { return strings.HasPrefix(edit.Text("type"), "compact") }
	management := r.root.Get("context_management")
	switch {
	case output == 0, r.continues(), len(r.Models()) > 1, r.root.Get("compaction") != nil,
		slices.ContainsFunc(slices.Concat(management.Children(), management.Get("edits").Children()), compacts),
		slices.ContainsFunc(tools, func(t Tool) bool { return t.builtIn }),
		slices.ContainsFunc(r.items(), func(item *tree.Node) bool { return isReference(item) || hasUnsized(item) }):
		return 0
	case tools != nil:
		output += toolPreamble
	}
	return int64(size) + output // no token is shorter than a byte
}

// isReference reports whether an item is only the id of one that the provider has stored.
func isReference(item *tree.Node) bool {
	return item.Get("id") != nil && item.Get("type") == nil && item.Get("role") == nil
}

func hasUnsized(n *tree.Node) bool {
	return n.Key == "type" && slices.Contains(unsized, string(n.Bytes())) || slices.ContainsFunc(n.Children(), hasUnsized)
}
