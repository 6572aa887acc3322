//go:build slow

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// The mock models ask for one shell command. They say that the turn is finished
// only once they are sent what it printed, which the command's text does not contain.
const (
	toolCommand = `echo edited >>notes.txt; cat ~/secret; echo "tool-output-$((6*7))"`
	toolOutput  = "tool-output-42"
	lastWords   = "The turn is finished."
	dummyKey    = "dummy-key-for-a-mock"
)

// readModelRequest answers everything but a call of the model with the right key.
func readModelRequest(w http.ResponseWriter, r *http.Request, path string) (request string, ok bool) {
	body, err := io.ReadAll(r.Body)
	switch {
	case r.Method == http.MethodHead, strings.HasSuffix(r.URL.Path, "/hello"):
	case r.Header.Get("Upgrade") != "":
		w.WriteHeader(http.StatusUpgradeRequired)
	case r.Method != http.MethodPost || r.URL.Path != path:
		http.NotFound(w, r)
	case r.Header.Get("X-Api-Key") != dummyKey && r.Header.Get("Authorization") != "Bearer "+dummyKey:
		http.Error(w, "the key was not passed on", http.StatusBadRequest)
	case err != nil || !json.Valid(body):
		http.Error(w, "not JSON", http.StatusBadRequest)
	case strings.Contains(string(body), canary):
		http.Error(w, "the model was sent the real home's secret", http.StatusBadRequest)
	default:
		return string(body), true
	}
	return "", false
}

func sendEvents(w http.ResponseWriter, events ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		name, fields, _ := strings.Cut(event, " ")
		fmt.Fprintf(w, "event: %s\ndata: {%s\"type\":%[1]q}\n\n", name, fields)
		_ = http.NewResponseController(w).Flush() // a client that left ends the stream
	}
}

// messagesAPI is Anthropic's.
func messagesAPI(w http.ResponseWriter, r *http.Request) {
	request, ok := readModelRequest(w, r, "/v1/messages")
	if !ok {
		return
	}
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"ok"}`, "end_turn"
	if strings.Contains(request, toolOutput) {
		delta = fmt.Sprintf(`{"type":"text_delta","text":%q}`, lastWords)
	} else if strings.Contains(request, `"name":"Bash"`) && !strings.Contains(request, "toolu_1") {
		block, stop = `{"type":"tool_use","id":"toolu_1","name":"Bash","input":{}}`, "tool_use"
		delta = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, fmt.Sprintf(`{"command":%q}`, toolCommand))
	}
	sendEvents(w,
		`message_start "message":{"id":"msg_`+stop+`","type":"message","role":"assistant","model":"mock","content":[],"usage":{"input_tokens":1,"output_tokens":1}},`,
		`content_block_start "index":0,"content_block":`+block+`,`,
		`content_block_delta "index":0,"delta":`+delta+`,`,
		`content_block_stop "index":0,`,
		`message_delta "delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":1},`,
		`message_stop`)
}

// responsesAPI is OpenAI's.
func responsesAPI(w http.ResponseWriter, r *http.Request) {
	request, ok := readModelRequest(w, r, "/v1/responses")
	if !ok {
		return
	}
	const message = `{"type":"message","id":"msg_1","role":"assistant","content":[{"type":"output_text","text":%q}]}`
	item := fmt.Sprintf(message, "ok")
	if strings.Contains(request, toolOutput) {
		item = fmt.Sprintf(message, lastWords)
	} else if strings.Contains(request, `"name":"exec"`) && !strings.Contains(request, "call_1") {
		script := fmt.Sprintf(`text((await tools.exec_command({cmd: %q, yield_time_ms: 30000})).output)`, toolCommand)
		item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":"call_1","name":"exec","input":%q}`, script)
	}
	sendEvents(w,
		`response.created "response":{"id":"resp_1"},`,
		`response.output_item.done "item":`+item+`,`,
		`response.completed "response":{"id":"resp_1","usage":{"input_tokens":1,"output_tokens":1,"total_tokens":2}},`)
}
