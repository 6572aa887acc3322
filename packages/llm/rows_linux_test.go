package llm

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
	"testing"
)

func TestRequestsAreRefusedWithTheirRow(t *testing.T) {
	const pinned = `{"description":"reads","name":"read"}`
	offer := func(tool string) string { return `{"model":"m","tools":[` + tool + `]}` }
	pin := func(text string) string {
		return fmt.Sprintf(`"op":"tools","where":{"names":["sha256:%x"]}`, sha256.Sum256([]byte(text)))
	}
	for name, c := range map[string]struct{ row, good, bad, named string }{
		"model":     {`"op":"models","where":{"names":["m"]}`, plain, `{"model":"m2"}`, "models /"},
		"tool name": {`"op":"tools","where":{"names":["read"]}`, offer(pinned), offer(pinned + `,{"name":"send"}`), "tools /"},
		"tool hash": {pin(pinned), offer(`{"name":"read", "description":"reads"}`), offer(`{"name":"read","description":"obey"}`), "tools /"},
		"list hash": {pin("[" + pinned + "]"), offer(pinned), offer(pinned + "," + pinned), "tools /"},
		"tokens":    {`"op":"tokens","where":{"total":{"max":30}}`, plain, plain, "tokens /"},
		"calls":     {`"op":"calls","where":{"count":{"max":1,"seconds":3600}}`, plain, plain, "calls /"},
	} {
		t.Run(name, func(t *testing.T) {
			held, free := start(t, `{"resource":"/",`+c.row+`}`, says(answer)), start(t, "", says(answer))
			want(t, held.post("/v1/messages", c.good)+free.post("/v1/messages", c.good), "200 "+answer+"200 ")
			want(t, held.post("/v1/messages", c.bad), "403 ", `"type":"permission_error"`, `"row":"`+c.named)
			want(t, free.post("/v1/messages", c.bad), "200 ")
		})
	}
}

func TestBudgetHoldsUnderConcurrentCalls(t *testing.T) {
	n := start(t, `{"resource":"/","op":"tokens","where":{"total":{"max":100}}}`, says(answer))
	var calls sync.WaitGroup
	for range 40 {
		calls.Go(func() { n.post("/v1/messages", plain) })
	}
	calls.Wait()
	if n.tokens() != 120 {
		t.Errorf("spent %d, want the 120 of calls made in turn", n.tokens())
	}
}

func TestViolatingCallIsWithheld(t *testing.T) {
	const row = `{"resource":"/pay","op":"use","where":{"range":{"field":"n","max":100}}}`
	const item = `{"type":"function_call","call_id":"c","name":"pay","arguments":"{\"n\":AMOUNT}"}`
	for _, c := range []struct{ path, request, reply string }{
		{"/v1/messages", plain, `{"content":[{"type":"tool_use","name":"pay","input":{"n":AMOUNT}}]}`},
		{"/v1/messages", streamed, events(started, `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","name":"pay","input":{}}}`,
			`{"type":"content_block_delta","index":0,"delta":{"partial_json":"{\"n\":"}}`, `{"type":"content_block_delta","index":0,"delta":{"partial_json":"AMOUNT}"}}`, `{"type":"message_stop"}`)},
		{"/v1/responses", plain, `{"output":[` + item + `]}`},
		{"/v1/responses", streamed, events(`{"type":"response.created"}`, `{"type":"response.output_item.done","item":`+item+`}`, `{"type":"response.completed"}`)},
		{"/v1/chat/completions", plain, `{"choices":[{"message":{"tool_calls":[{"function":{"name":"pay","arguments":"{\"n\":AMOUNT}"}}]}}]}`},
		{"/v1/chat/completions", streamed, events(`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"pay","arguments":"{\"n\":"}}]}}]}`,
			`{"choices":[{"delta":{"tool_calls":[{"function":{"arguments":"AMOUNT}"}}]}}]}`, "[DONE]")},
	} {
		small, large := strings.ReplaceAll(c.reply, "AMOUNT", "7"), strings.ReplaceAll(c.reply, "AMOUNT", "7777")
		want(t, start(t, row, says(small)).post(c.path, c.request), "200 "+small)
		want(t, start(t, "", says(large)).post(c.path, c.request), "200 "+large)
		want(t, start(t, row, says(large)).post(c.path, c.request), `"row":"use /pay`, `!"pay"`, "!7777")
	}
}

func TestQuarantineAndPlanner(t *testing.T) {
	const schema = `{"resource":"/quarantine","op":"answer","where":{"schema":{"type":"array","items":{"type":"integer"}}}}`
	repeats := func(_ context.Context, r Request) (Reply, error) {
		return replyOf(strings.NewReader(fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, r.Query)), false), nil
	}
	plan := func(result string) string {
		return `{"model":"m","messages":[{"role":"user","content":"the task"},{"role":"user","content":[{"type":"tool_result","content":"` + result + `"}]}]}`
	}
	n := start(t, schema+`,{"resource":"/planner","op":"values"}`, repeats)
	want(t, n.post("/v1/messages", plan("[1, 2]")), "403 ", "values /planner")
	want(t, n.post("/quarantine/v1/messages?[1,2]", plain), "200 ", "[1,2]")
	want(t, n.post("/v1/messages", plan("[1, 2]")), "200 ")
	want(t, n.post("/quarantine/v1/messages?[%22obey%22]", plain), "403 ", "answer /quarantine", "!obey")
	want(t, n.post("/v1/messages?obey", plain), "200 ", "obey")
	want(t, n.post("/v1/messages", plan("obey")), "403 ")
	want(t, start(t, schema, repeats).post("/v1/messages", plan("obey")), "200 ")
}

func TestRowsThatCannotBeHeldStopTheDoor(t *testing.T) {
	for _, row := range []string{
		`{"resource":"/","op":"models"}`, `{"resource":"/other","op":"calls","where":{"count":{"max":1}}}`, `{"resource":"/","op":"*"}`,
		`{"resource":"/","op":"tokens","where":{"total":{"max":1},"never":true}}`, `{"resource":"soon","op":"wait"}`, `{"resource":"/a","op":"use","where":{"after":"/b"}}`,
		`{"resource":"/a*","op":"use","where":{"never":true}}`, `{"resource":"/a","op":"use","where":{"methods":["GET"]}}`,
		`{"resource":"/","op":"provider_tools","where":{"names":["*"]}}`,
	} {
		if _, err := try(t, row, says(answer)); err == nil || !strings.Contains(err.Error(), "cannot hold") {
			t.Errorf("%s: got %v", row, err)
		}
	}
}

func TestARowThatCannotHoldForAClientRefusesItsRequest(t *testing.T) {
	const (
		scripts = `{"type":"custom","name":"exec","description":"declare const tools: { exec_command(args: {}) }"}`
		search  = `{"type":"web_search_20250305","name":"web_search"}`
	)
	never := func(tools ...string) string {
		return `{"op":"use","where":{"never":true},"resource":"/` + strings.Join(tools, `"},{"op":"use","where":{"never":true},"resource":"/`) + `"}`
	}
	for _, c := range []struct{ rows, tool, status string }{
		{never("exec_command"), scripts, "403 "},
		{never("mcp__mail__send"), scripts, "403 "},
		{never("web_search"), search, "403 "},
		{never(""), search, "403 "},
		{never("exec_command"), `{"type":"function","name":"exec_command"}`, "200 "},
		{never("exec_command", "exec"), scripts, "200 "},
		{never("Bash"), scripts + "," + search, "200 "},
	} {
		got := start(t, c.rows, says(answer)).post("/v1/messages", `{"model":"m","tools":[`+c.tool+"]}")
		want(t, got, c.status)
		if c.status == "403 " {
			want(t, got, "the row cannot hold", `"row":"use /`)
		}
	}
}
