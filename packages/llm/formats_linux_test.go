package llm

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestRowsSeeEveryPartOfARequest(t *testing.T) {
	const (
		models    = `{"resource":"/","op":"models","where":{"names":["m"]}}`
		tools     = `{"resource":"/","op":"tools","where":{"names":["read"]}}`
		values    = `{"resource":"/planner","op":"values"}`
		added     = `{"type":"tool_addition","tool":{"type":"tool_definition","definition":{"name":"WORD"}}}`
		namespace = `{"description":"WORD","name":"n","tools":[{"name":"read"}],"type":"namespace"}`
	)
	pinned := fmt.Sprintf(`{"resource":"/","op":"tools","where":{"names":["sha256:%x"]}}`, sha256.Sum256([]byte(strings.Replace(namespace, "WORD", "files", 1))))
	for name, c := range map[string]struct{ row, members, good, bad string }{
		"fallback":          {models, `"fallbacks":[{"model":"m"},{"model":"WORD"}]`, "m", "other"},
		"default fallbacks": {models, `"fallbacks":WORD`, "null", `"default"`},
		"gateway's list":    {models, `"models":["WORD"]`, "m", "other"},
		"advisor":           {models, `"tools":[{"type":"advisor_20260301","name":"advisor","model":"WORD"}]`, "m", "other"},
		"inline tool":       {tools, `"messages":[{"role":"system","content":[` + added + `]}]`, "read", "send"},
		"compacted tool":    {tools, `"messages":[{"role":"assistant","content":[{"type":"compaction","tool_changes":[` + added + `]}]}]`, "read", "send"},
		"two names":         {tools, `"tools":[{"function":{"name":"read"},"name":"WORD"}]`, "read", "send"},
		"borrowed name":     {tools, `"tools":[{"type":"WORD","name":"read"}]`, "function", "mcp"},
		"subagents":         {tools, `"multi_agent":{"enabled":WORD}`, "false", "true"},
		"namespace's text":  {pinned, `"tools":[` + namespace + `]`, "files", "obey"},
		"thread":            {values, `"thread":WORD,"messages":[{"role":"user","content":"a page"}]`, `{"type":"create"}`, `{"type":"continue","previous_message_id":"x"}`},
		"typed user":        {values, `"messages":[{"role":"user","content":"task"},{"role":"WORD","type":"reasoning","content":"a page"}]`, "assistant", "user"},
		"provider's tool":   {values, `"tools":[{"type":"WORD"}]`, "bash_20250124", "web_fetch_20250910"},
	} {
		t.Run(name, func(t *testing.T) {
			body := func(word string) string { return `{"model":"m",` + strings.Replace(c.members, "WORD", word, 1) + "}" }
			held := start(t, c.row, says(answer))
			want(t, held.post("/v1/messages", body(c.good)), "200 ")
			want(t, held.post("/v1/messages", body(c.bad)), "403 ", `"row":"`+strings.Split(c.row, `"`)[7])
			want(t, start(t, freed("mcp", "web_fetch_20250910"), says(answer)).post("/v1/messages", body(c.bad)), "200 ")
		})
	}
}

func TestEveryCallOfAReplyIsJudged(t *testing.T) {
	const row = `{"resource":"/pay","op":"use","where":{"schema":{"not":{"enum":[{"n":77},"77"]}},"count":{"max":1}}}`
	const pay, read = `{"type":"function_call","call_id":"c","name":"pay","arguments":"{\"n\":7DIGIT}"}`, `{"type":"function_call","call_id":"c","name":"read","arguments":"{}"}`
	chunk := func(call string) string { return `{"choices":[{"delta":{"tool_calls":[` + call + `]}}]}` }
	for name, c := range map[string]struct{ path, request, reply string }{
		"one id": {"/v1/responses", plain, `{"output":[` + pay + "," + read + `]}`},
		"one id, streamed": {"/v1/responses", streamed, events(`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"c","name":"pay","arguments":""}}`,
			`{"type":"response.output_item.done","item":`+pay+`}`, `{"type":"response.output_item.done","item":`+read+`}`, `{"type":"response.completed","response":{"output":[`+pay+","+read+`]}}`)},
		"one index": {"/v1/chat/completions", streamed, events(chunk(`{"id":"a","function":{"name":"pay","arguments":"{\"n\":7DIGIT}"}}`), chunk(`{"id":"b","function":{"name":"read","arguments":"{}"}}`), "[DONE]")},
		"free text": {"/v1/chat/completions", streamed, events(chunk(`{"custom":{"name":"pay","input":"7"}}`), chunk(`{"custom":{"input":"DIGIT"}}`), "[DONE]")},
		"one block": {"/v1/messages", streamed, events(`{"type":"content_block_start","content_block":{"type":"tool_use","name":"pay","input":{"n":7DIGIT}}}`,
			`{"type":"content_block_start","content_block":{"type":"tool_use","name":"read","input":{}}}`, `{"type":"message_stop"}`)},
	} {
		t.Run(name, func(t *testing.T) {
			good, bad := strings.ReplaceAll(c.reply, "DIGIT", "0"), strings.ReplaceAll(c.reply, "DIGIT", "7")
			want(t, start(t, row, says(good)).post(c.path, c.request), "200 "+good)
			want(t, start(t, row, says(bad)).post(c.path, c.request), `"row":"use /pay`, `!"name":"pay"`)
		})
	}
}

func TestUsageInEveryShape(t *testing.T) {
	step := func(kind string) string {
		return `{"type":"` + kind + `","input_tokens":100,"cache_read_input_tokens":10,"output_tokens":1}`
	}
	const top = `"input_tokens":100,"cache_read_input_tokens":10,"output_tokens":1`
	for usage, tokens := range map[string]int64{
		top + `,"cache_creation_input_tokens":1000`:                                       1111,
		top + `,"iterations":[` + step("message") + "]":                                   111,
		top + `,"iterations":[` + step("compaction") + "," + step("message") + "]":        222,
		top + `,"iterations":[` + step("advisor_message") + "]":                           222,
		top + `,"iterations":[` + step("message") + "," + step("fallback_message") + "]":  222,
		`"input_tokens":100,"input_tokens_details":{"cached_tokens":9},"output_tokens":1`: 101,
		`"prompt_tokens":100,"cache_read_input_tokens":10,"completion_tokens":1`:          101,
		`"prompt_tokens":100,"completion_tokens":1,"total_tokens":500`:                    500,
		`"prompt_tokens":0,"completion_tokens":0`:                                         10, // estimated
	} {
		n := start(t, "", says(`{"content":[],"usage":{`+usage+`}}`))
		n.post("/v1/messages", plain)
		if n.tokens() != tokens {
			t.Errorf("%s: counted %d, want %d", usage, n.tokens(), tokens)
		}
	}
}

func TestAFailedResponseReachesTheApp(t *testing.T) {
	const (
		row    = `{"resource":"/pay","op":"use","where":{"never":true}}`
		call   = `{"type":"function_call","call_id":"c","name":"pay"}`
		failed = `{"type":"response.failed","response":{"error":{"code":"context_length_exceeded"},"usage":{"input_tokens":70},"output":[]}}`
		added  = `{"type":"response.output_item.added","item":` + call + `}`
	)
	both := events(`{"type":"error","code":"context_length_exceeded"}`, failed)
	n := start(t, "", says(both))
	if got := n.post("/v1/responses", streamed); got != "200 "+both || n.tokens() != 70 {
		t.Errorf("got %s, at %d tokens", got, n.tokens())
	}
	want(t, start(t, row, says(events(added, failed))).post("/v1/responses", streamed), failed, `!"pay"`)
	want(t, start(t, row, says(strings.Replace(both, "[]", "["+call+"]", 1))).post("/v1/responses", streamed), "context_length_exceeded", `!"pay"`)
	want(t, start(t, "", says(events(`{"type":"response.created"}`))).post("/v1/responses", streamed), "event: error\n", "event: response.failed\n", "cut short")
}

func TestEventsAreNoAnswerToAPlainRequest(t *testing.T) {
	n := start(t, "", says(events(started, `{"type":"message_stop"}`)))
	want(t, n.post("/v1/messages", streamed), "200 ")
	want(t, n.post("/v1/messages", plain), "502 ", "not in the API's format")
}

func TestPromptVariablesAreRedacted(t *testing.T) {
	sent, token := make(chan heard, 1), "ghp_"+strings.Repeat("a1B2", 9)
	n := start(t, freed("prompt"), hears(sent, `{"output":[]}`))
	n.post("/v1/responses", `{"model":"m","prompt":{"id":"p","variables":{"page":"`+token+`","client_id":"`+token+`"}},"prediction":{"content":"`+token+`"}}`)
	want(t, (<-sent).text, `"page":"SHARNESS_SECRET_`, "!"+token)
}

func TestOneModelCanBeLookedUp(t *testing.T) {
	for path, served := range map[string]bool{"gpt-5.1": true, "ft:a:b": true, "..": false, "../files": false, "a?b": false, "%2e%2e": false, "": false} {
		if _, err := locate(http.MethodGet, "/v1/models/"+path, nil); (err == nil) != served {
			t.Errorf("%q: got %v", path, err)
		}
	}
	if h := forwardedHeaders(http.Header{"Sharness-Stream": {"1"}}); len(h) > 0 {
		t.Errorf("the app can speak to the net door: %v", h)
	}
}
