package api

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/redact"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/tree"
)

// Restore returns a reply that is not streamed, with the secrets back in what the
// model wrote for the app. What is no JSON is returned as it is.
func Restore(document []byte, table *redact.Table) ([]byte, error) {
	n, _ := tree.Parse(document) // reading the reply reports it
	edits, err := restoreEach(wholeReply(n), table)
	return tree.Apply(document, edits), err
}

func wholeReply(n *tree.Node) []*tree.Node {
	places := slices.Concat(forApp(n.Get("content")), forApp(n.Get("output")), forApp(n.Get("output_text")))
	for _, choice := range n.Get("choices").Children() {
		places = append(places, forApp(choice.Get("message"))...)
	}
	return places
}

func restoreEach(places []*tree.Node, table *redact.Table) (edits []tree.Edit, _ error) {
	room := MaxReply
	for _, n := range places {
		raw, err := table.Restore(n.Raw(), room)
		if err != nil {
			return nil, err
		} else if !bytes.Equal(raw, n.Raw()) {
			edits, room = append(edits, n.Replace(raw)), room-len(raw)
		}
	}
	return edits, nil
}

// eventParts is what one event has for the app.
type eventParts struct {
	// whole are complete values, and pieces strings that later events go on with.
	whole  []*tree.Node
	pieces []piece
	// ends are the blocks, items or choices that get no more pieces.
	ends []string
	// last says that none does.
	last bool
	// begins are the calls that start, in a format that does not say where the text before them ends.
	begins []textName
}

// piece is a part of one text. A block, item or choice may have several texts.
type piece struct {
	owner, text string
	node        *tree.Node
}

func (e *eventParts) addPiece(owner, text string, n *tree.Node) {
	if n.Kind() == '"' {
		e.pieces = append(e.pieces, piece{owner, text, n})
	}
}

func messagesParts(n *tree.Node) (e eventParts) {
	switch index, block := string(n.Get("index").Raw()), n.Get("content_block"); n.Text("type") {
	case "message_start":
		e.whole = wholeReply(n.Get("message"))
	case "content_block_start":
		if block.Text("type") == "text" {
			e.addPiece(index, "text", block.Get("text"))
		} else {
			e.whole = forApp(block)
		}
	case "content_block_delta":
		e.addPiece(index, "text", n.Get("delta").Get("text"))
		e.addPiece(index, "input", n.Get("delta").Get("partial_json"))
	case "content_block_stop":
		e.ends = []string{index}
	case "message_stop":
		e.last = true
	}
	return e
}

// streamedTexts has the key of the whole text, by the name of the events that stream one for the app.
var streamedTexts = map[string]string{
	"output_text": "text", "refusal": "refusal", "function_call_arguments": "arguments", "custom_tool_call_input": "input",
	"shell_call_command": "command", "apply_patch_call_operation_diff": "diff",
}

func responsesParts(n *tree.Node) (e eventParts) {
	name, step, _ := strings.Cut(strings.TrimPrefix(n.Text("type"), "response."), ".")
	index := string(n.Get("output_index").Raw())
	if key, streamed := streamedTexts[name]; streamed && step == "delta" {
		e.addPiece(index, fmt.Sprint(name, n.Text("item_id"), n.Count("content_index"), n.Count("command_index")), n.Get("delta"))
	} else if streamed {
		e.whole = forApp(n.Get(key))
	} else {
		e.whole = slices.Concat(forApp(n.Get("item")), forApp(n.Get("part")), wholeReply(n.Get("response")))
	}
	if step == "done" {
		e.ends = []string{index}
	}
	e.last = name == "completed" || name == "incomplete" || name == "failed"
	return e
}

// argumentsText starts the name of a text that is a function's arguments.
const argumentsText = "arguments"

func chatParts(n *tree.Node) (e eventParts) {
	for _, choice := range n.Get("choices").Children() {
		index, delta := fmt.Sprint(choice.Count("index")), choice.Get("delta")
		if content := delta.Get("content"); content.Kind() == '[' {
			e.whole = append(e.whole, forApp(content)...)
		}
		e.addPiece(index, "content", delta.Get("content"))
		e.addPiece(index, "refusal", delta.Get("refusal"))
		e.addPiece(index, argumentsText, delta.Get("function_call").Get("arguments"))
		if delta.Get("function_call").Text("name") != "" {
			e.begins = append(e.begins, textName{index, argumentsText})
		}
		for _, call := range delta.Get("tool_calls").Children() {
			place := fmt.Sprint(call.Count("index"))
			e.addPiece(index, argumentsText+place, call.Get("function").Get("arguments"))
			e.addPiece(index, place, call.Get("custom").Get("input"))
			if call.Get("function").Text("name") != "" || call.Get("custom").Text("name") != "" {
				e.begins = append(e.begins, textName{index, place})
			}
		}
		if choice.Text("finish_reason") != "" {
			e.ends = append(e.ends, index)
		}
	}
	return e
}
