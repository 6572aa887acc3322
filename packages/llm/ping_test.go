package llm

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/api"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/rules"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// streaming is a target that answers with these events.
type streaming struct{ io.Reader }

func (s streaming) Send(context.Context, Request) (Reply, error) {
	return Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: io.NopCloser(s)}, nil
}

// relayed returns what the app gets of a stream, under one row about the tool "pay".
func relayed(t *testing.T, path string, from io.Reader, where policy.Where, ask func(context.Context, approval.Question) bool) (string, error) {
	set, err := rules.Compile([]policy.Row{{Resource: "/pay", Op: llmrules.OpUse, Where: &where}}, nil, ask)
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	x := &exchange{gate: newGate(set, streaming{from}, nil, nil), begin: func(int, http.Header) {}}
	x.write = func(text []byte) error {
		_, err := got.Write(text)
		return err
	}
	x.endpoint, _ = locate(http.MethodPost, path, nil)
	err = x.run(t.Context(), strings.NewReader(`{"model":"m","stream":true}`), -1, noDeadline)
	return got.String(), err
}

func noDeadline(time.Time) error { return nil }

// paying has, by path, a stream in three events: its start, a call of "pay", and its end.
var paying = map[string][3]string{
	"/v1/messages":         {`{"type":"message_start"}`, `{"type":"content_block_start","content_block":{"type":"tool_use","name":"pay","input":{}}}`, `{"type":"message_stop"}`},
	"/v1/responses":        {`{"type":"response.created"}`, `{"type":"response.output_item.done","item":{"type":"function_call","name":"pay","arguments":"{}"}}`, `{"type":"response.completed"}`},
	"/v1/chat/completions": {`{"choices":[]}`, `{"choices":[{"delta":{"tool_calls":[{"function":{"name":"pay"}}]}}]}`, "[DONE]"},
}

func event(data string) string { return "data: " + data + "\n\n" }

func TestPingsWhileACallIsHeldAndThePersonIsAsked(t *testing.T) {
	for path, pings := range map[string]string{
		"/v1/messages":         strings.Repeat("event: ping\n"+event(`{"type": "ping"}`), 8),
		"/v1/responses":        strings.Repeat(api.Comment, 7) + "event: keepalive\n" + event(`{"type":"keepalive","sequence_number":0}`),
		"/v1/chat/completions": strings.Repeat(api.Comment, 8),
	} {
		synctest.Test(t, func(t *testing.T) {
			data := paying[path]
			r, w := io.Pipe()
			go func() {
				defer w.Close()
				for _, piece := range data {
					_, _ = io.WriteString(w, event(piece))
					time.Sleep(61 * time.Second)
				}
			}()
			got, err := relayed(t, path, r, policy.Where{Approval: true}, func(context.Context, approval.Question) bool {
				time.Sleep(time.Minute)
				return true
			})
			if want := event(data[0]) + pings + event(data[1]) + event(data[2]); got != want || err != nil {
				t.Errorf("%s: got %q, %v\nwant %q", path, got, err, want)
			}
		})
	}
}

// FuzzStream holds that the app gets only the upstream's events, in order, and no forbidden call.
func FuzzStream(f *testing.F) {
	paths := []string{"/v1/messages", "/v1/responses", "/v1/chat/completions"}
	for i, path := range paths {
		data := paying[path]
		stream := event(data[0]) + event(data[1]) + event(data[2])
		f.Add(uint8(i), stream)
		f.Add(uint8(i), strings.ReplaceAll(stream, "pay", "read"))
		f.Add(uint8(i), ": c\r\nevent: x\r\n"+strings.ReplaceAll(stream, "\n", "\r\n"))
		f.Add(uint8(i), event(data[0])+event(data[2])+event(data[1]))
		f.Add(uint8(i), event(data[0])+event(data[1])+event(`{"type":"error"}`))
		f.Add(uint8(i), event(data[0])+event(`{"error":{},`+data[1][1:]))
	}
	f.Fuzz(func(t *testing.T, i uint8, stream string) {
		path := paths[int(i)%len(paths)]
		got, _ := relayed(t, path, strings.NewReader(stream), policy.Where{Never: true}, nil)
		e, _ := locate(http.MethodPost, path, nil)
		seen, rest := api.Reply{Format: e.format}, stream
		for events := api.Events(strings.NewReader(got)); events.Scan(); {
			var sent bool
			_, rest, sent = strings.Cut(rest, events.Text())
			if !sent {
				t.Fatalf("the app got %q, which the upstream did not send there", events.Text())
			}
			// A client need not know that an event with an "error" has nothing else.
			data, _ := api.Data(events.Bytes())
			_ = seen.Event([]byte(strings.ReplaceAll(string(data), `"error":`, `"other":`)))
		}
		for _, call := range seen.Calls {
			if call.Name == "pay" {
				t.Errorf("the app got the call: %q", got)
			}
		}
	})
}
