package llm

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestOnlySecretsChangeInARequest(t *testing.T) {
	sent := make(chan heard, 1)
	n := start(t, "", hears(sent, answer))
	token := "ghp_" + strings.Repeat("a1B2", 9)
	body := func(told string) string {
		return `{ "messages":[{"role":"user","content":"\u00e9 \ud83d"},{"role":"assistant","content":[{"type":"thinking","thinking":"` + token + `"}]},
			{"role":"user","content":[{"type":"tool_result","content":"a\n` + told + `"}]}], "model":"m", "top_p":1.0}`
	}
	n.post("/v1/messages?beta=true", body("clean"))
	if r := <-sent; r.text != body("clean") || r.Query != "beta=true" || r.Header.Get("Anthropic-Beta") != "a,b" || r.Header.Get("X-Api-Key") != "" {
		t.Errorf("the upstream got %v, %s", r.Header, r.text)
	}
	n.post("/v1/messages", body(token))
	first := (<-sent).text
	before, after, _ := strings.Cut(body("TOLD"), "TOLD")
	want(t, first, before+"SHARNESS_SECRET_", after, "!"+token+after)
	n.post("/v1/messages", body(`\u0067`+token[1:]))
	want(t, (<-sent).text, first)
}

func TestErrorsAndRateLimitsPassUnchanged(t *testing.T) {
	n := start(t, "", func(context.Context, Request) (Reply, error) {
		return Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"7"}}, Body: io.NopCloser(strings.NewReader("slow down"))}, nil
	})
	want(t, n.open("/v1/responses", plain).Header.Get("Retry-After")+n.post("/v1/responses", plain), "7429 slow down")
	if n.tokens() != 0 {
		t.Error("a call that the API refused cost tokens")
	}
}

// hangs sends one event, and then nothing until the request ends.
func hangs(ended chan<- struct{}) model {
	return func(ctx context.Context, _ Request) (Reply, error) {
		r, w := io.Pipe()
		context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()); close(ended) })
		return replyOf(io.MultiReader(strings.NewReader(events(started)), r), true), nil
	}
}

func TestEventsAreNotBufferedAndLeavingEndsTheUpstream(t *testing.T) {
	ended := make(chan struct{})
	n := start(t, "", hangs(ended))
	response, first := n.open("/v1/messages", streamed), make([]byte, len(events(started)))
	if _, err := io.ReadFull(response.Body, first); err != nil || string(first) != events(started) {
		t.Fatalf("got %q, %v", first, err)
	}
	response.Body.Close()
	<-ended
	if n.tokens() != 70 {
		t.Errorf("spent %d, want the 70 that were reported", n.tokens())
	}
}

func TestBadUpstreams(t *testing.T) {
	for name, c := range map[string]struct {
		model         model
		status, error string
		tokens        int64
	}{
		"stall":            {hangs(make(chan struct{})), "200 ", "silent for", 70},
		"cut":              {says(events(started) + `data: {"ty`), "200 ", "cut short", 70},
		"early end":        {says(events(started)), "200 ", "cut short", 70},
		"garbage event":    {says(events(started, "<html>")), "200 ", "not in the API's format", 70},
		"garbage document": {says("<html>"), "502 ", "not in the API's format", 9},
	} {
		t.Run(name, func(t *testing.T) {
			n := start(t, map[string]string{"stall": `{"resource":"50ms","op":"wait"}`}[name], c.model)
			want(t, n.post("/v1/messages", streamed), c.status, `{"type":"error","error":{"type":"api_error"`, c.error, "!<html>", `!{"ty`+"event")
			if n.tokens() != c.tokens {
				t.Errorf("spent %d, want %d", n.tokens(), c.tokens)
			}
		})
	}
}
