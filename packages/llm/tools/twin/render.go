package twin

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
)

// answer is a turn to be written in a format: as one document, and as events.
type answer struct {
	llmrules.Turn
	model         string // quoted
	number        int
	input, output int64
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return string(quoted)
}

func event(kind, format string, args ...any) string {
	return fmt.Sprintf("event: %s\ndata: {\"type\":%[1]q%s}", kind, fmt.Sprintf(format, args...))
}

func messages(a answer) (document string, events []string) {
	message := func(content, stop string, output int64) string {
		return fmt.Sprintf(`{"id":"msg_twin%d","type":"message","role":"assistant","model":%s,"content":[%s],"stop_reason":%s,"stop_sequence":null,"usage":{"input_tokens":%d,"output_tokens":%d}}`,
			a.number, a.model, content, stop, a.input, output)
	}
	events = []string{event("message_start", `,"message":%s`, message("", "null", 0))}
	var blocks []string
	add := func(block, empty, whole, delta string) {
		events = append(events,
			event("content_block_start", `,"index":%d,"content_block":%s%s}`, len(blocks), block, empty),
			event("content_block_delta", `,"index":%d,"delta":%s`, len(blocks), delta),
			event("content_block_stop", `,"index":%d`, len(blocks)))
		blocks = append(blocks, block+whole+"}")
	}
	stop := `"end_turn"`
	if a.Text != "" {
		add(`{"type":"text","text":`, `""`, quote(a.Text), `{"type":"text_delta","text":`+quote(a.Text)+"}")
	}
	if a.Tool != "" {
		stop = `"tool_use"`
		add(fmt.Sprintf(`{"type":"tool_use","id":"toolu_twin%d","name":%s,"input":`, a.number, quote(a.Tool)), "{}", string(a.Arguments),
			`{"type":"input_json_delta","partial_json":`+quote(string(a.Arguments))+"}")
	}
	return message(strings.Join(blocks, ","), stop, a.output), append(events,
		event("message_delta", `,"delta":{"stop_reason":%s,"stop_sequence":null},"usage":{"output_tokens":%d}`, stop, a.output), event("message_stop", ""))
}

func responses(a answer) (document string, events []string) {
	add := func(kind, format string, args ...any) {
		events = append(events, event("response."+kind, `,"sequence_number":%d,%s`, len(events), fmt.Sprintf(format, args...)))
	}
	head := fmt.Sprintf(`{"id":"resp_twin%d","object":"response","created_at":0,"model":%s,`, a.number, a.model)
	add("created", `"response":%s"status":"in_progress","output":[]}`, head)
	var items []string
	done := func(item string) {
		add("output_item.done", `"output_index":%d,"item":%s`, len(items), item)
		items = append(items, item)
	}
	if a.Text != "" {
		item := fmt.Sprintf(`{"type":"message","id":"msg_twin%d","role":"assistant",`, a.number)
		at := fmt.Sprintf(`"item_id":"msg_twin%d","output_index":0,"content_index":0`, a.number)
		const part = `{"type":"output_text","annotations":[],"text":`
		add("output_item.added", `"output_index":0,"item":%s"status":"in_progress","content":[]}`, item)
		add("content_part.added", `%s,"part":%s""}`, at, part)
		add("output_text.delta", `%s,"delta":%s`, at, quote(a.Text))
		add("output_text.done", `%s,"text":%s`, at, quote(a.Text))
		done(item + `"status":"completed","content":[` + part + quote(a.Text) + "}]}")
	}
	if a.Tool != "" {
		item := fmt.Sprintf(`{"type":"function_call","id":"fc_twin%d","call_id":"call_twin%[1]d","name":%s,"arguments":`, a.number, quote(a.Tool))
		add("output_item.added", `"output_index":%d,"item":%s""}`, len(items), item)
		add("function_call_arguments.delta", `"item_id":"fc_twin%d","output_index":%d,"delta":%s`, a.number, len(items), quote(string(a.Arguments)))
		done(item + quote(string(a.Arguments)) + "}")
	}
	document = fmt.Sprintf(`%s"status":"completed","output":[%s],"usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`,
		head, strings.Join(items, ","), a.input, a.output, a.input+a.output)
	add("completed", `"response":%s`, document)
	return document, events
}

func chat(a answer) (document string, events []string) {
	said, finish := `{"role":"assistant","content":`+quote(a.Text), "stop"
	if a.Tool != "" {
		finish = "tool_calls"
		said += fmt.Sprintf(`,"tool_calls":[{"index":0,"id":"call_twin%d","type":"function","function":{"name":%s,"arguments":%s}}]`, a.number, quote(a.Tool), quote(string(a.Arguments)))
	}
	object := func(kind, choice, usage string) string {
		return fmt.Sprintf(`{"id":"chatcmpl-twin%d","object":%q,"created":0,"model":%s,"choices":[{"index":0,%s}]%s}`, a.number, kind, a.model, choice, usage)
	}
	usage := fmt.Sprintf(`,"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}`, a.input, a.output, a.input+a.output)
	return object("chat.completion", `"message":`+said+`},"finish_reason":`+quote(finish), usage), []string{
		"data: " + object("chat.completion.chunk", `"delta":`+said+`},"finish_reason":null`, ""),
		"data: " + object("chat.completion.chunk", `"delta":{},"finish_reason":`+quote(finish), usage),
		"data: [DONE]",
	}
}
