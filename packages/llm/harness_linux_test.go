package llm

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	llmhost "github.com/sharness-ai/sharness-go/packages/llm/host"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// model is a target that is a function.
type model func(context.Context, Request) (Reply, error)

func (m model) Send(ctx context.Context, r Request) (Reply, error) { return m(ctx, r) }

func replyOf(body io.Reader, stream bool) Reply {
	kind := map[bool]string{true: "text/event-stream", false: "application/json"}[stream]
	return Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {kind}}, Body: io.NopCloser(body)}
}

func says(text string) model {
	return func(context.Context, Request) (Reply, error) {
		return replyOf(strings.NewReader(text), strings.HasPrefix(text, "data:")), nil
	}
}

// heard is a request as the target got it.
type heard struct {
	Request
	text string
}

// hears is like says, and tells what it is sent.
func hears(sent chan<- heard, text string) model {
	return func(ctx context.Context, r Request) (Reply, error) {
		body, _ := io.ReadAll(r.Body)
		sent <- heard{r, string(body)}
		return says(text)(ctx, r)
	}
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

const (
	plain    = `{"model":"m","max_tokens":10}`
	streamed = `{"model":"m","stream":true}`
	answer   = `{"content":[{"type":"text","text":"hi"}],"usage":{"input_tokens":20,"cache_read_input_tokens":5,"output_tokens":5}}`
	started  = `{"type":"message_start","message":{"usage":{"input_tokens":70}}}`
)

type node struct {
	*doortest.Node
	t   *testing.T
	url string
}

func try(t *testing.T, rows string, m model, sites ...policy.Row) (*doortest.Node, error) {
	t.Helper()
	extra, _ := startup.NewExtra(llmhost.Config{Model: llmhost.Model{Sites: sites}}) // rows always encode
	o := doortest.Options{Extra: extra}
	if err := json.Unmarshal([]byte("["+rows+"]"), &o.Rows); err != nil {
		t.Fatal(err)
	}
	return doortest.Try(t, New("sharness.llm.test", policy.Twin, []byte(`{"pbp":1,"emits":[]}`), func(*door.Setup) (Target, error) { return m, nil }), o)
}

func start(t *testing.T, rows string, m model, sites ...policy.Row) node {
	t.Helper()
	n, err := try(t, rows, m, sites...)
	if err != nil {
		t.Fatal(err)
	}
	return node{n, t, "http://" + n.Listen(policy.FaceAPI)}
}

func (n node) open(path, body string) *http.Response {
	r, _ := http.NewRequestWithContext(n.t.Context(), http.MethodPost, n.url+path, strings.NewReader(body))
	r.Header = http.Header{"X-Api-Key": {"the app's"}, "Anthropic-Beta": {"a,b"}}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		panic(err)
	}
	return response
}

// post returns the status, a space and the body.
func (n node) post(path, body string) string {
	response := n.open(path, body)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.Status[:4] + string(text)
}

func (n node) tokens() (sum int64) {
	for _, e := range n.Stop() {
		sum += e.Tokens
	}
	return sum
}

// want checks that got has each piece, and none of those that start with "!".
func want(t *testing.T, got string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if text, absent := strings.CutPrefix(piece, "!"); strings.Contains(got, text) == absent {
			t.Errorf("want %s in %s", piece, got)
		}
	}
}
