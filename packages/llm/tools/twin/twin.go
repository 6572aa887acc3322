// Package twin is sharness.llm.tools.twin: the llm door with a script in place of
// a model. It holds the same rows, and has no key and no network.
package twin

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/llm"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/api"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

//go:embed EMITS.json
var emits []byte

// Door returns the node.
func Door() door.Door { return llm.New("sharness.llm.tools.twin", policy.Twin, emits, open) }

// script is the turns that have not been played.
type script struct {
	mu     sync.Mutex
	turns  []llmrules.Turn
	played int
}

func open(setup *door.Setup) (llm.Target, error) {
	s := new(script)
	for _, row := range setup.TakeRows(llmrules.OpReply) {
		var turn llmrules.Turn
		if json.Unmarshal([]byte(row.Resource), &turn, json.RejectUnknownMembers(true)) != nil || turn.Text+turn.Tool == "" || row.Where != nil || row.Subject != "" {
			return nil, fmt.Errorf(`cannot hold the row %q: its resource is {"when","text","tool","arguments"} with text or a tool, and it has no condition`, row)
		}
		if turn.Arguments == nil {
			turn.Arguments = jsontext.Value("{}")
		}
		s.turns = append(s.turns, turn)
	}
	return s, nil
}

// next plays the first turn that fits the request. With none, it repeats the latest input.
func (s *script) next(r *api.Request) (_ llmrules.Turn, number int) {
	var latest string
	if inputs := r.Inputs(); inputs != nil {
		latest = inputs[len(inputs)-1].Text
	}
	offered := map[string]bool{"": true}
	for _, tool := range r.Tools() {
		for _, name := range tool.Names {
			offered[name] = true
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.played++
	for i, turn := range s.turns {
		if strings.Contains(latest, turn.When) && offered[turn.Tool] {
			s.turns = append(s.turns[:i], s.turns[i+1:]...)
			return turn, s.played
		}
	}
	return llmrules.Turn{Text: fmt.Sprintf("The twin heard: %.500s", latest)}, s.played
}

func (s *script) Send(_ context.Context, r llm.Request) (llm.Reply, error) {
	reply := func(kind, body string) (llm.Reply, error) {
		return llm.Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {kind}}, Body: io.NopCloser(bytes.NewBufferString(body))}, nil
	}
	body := make([]byte, r.Length)
	if _, err := io.ReadFull(r.Body, body); err != nil {
		return llm.Reply{}, err
	}
	input := api.Estimate(len(body))
	render, generates := map[string]func(answer) (string, []string){"/v1/messages": messages, "/v1/responses": responses, "/v1/chat/completions": chat}[r.Path]
	switch {
	case r.Path == "/v1/models":
		return reply("application/json", `{"object":"list","has_more":false,"data":[{"id":"twin","object":"model","type":"model","display_name":"twin"}]}`)
	case strings.HasSuffix(r.Path, "_tokens"):
		return reply("application/json", fmt.Sprintf(`{"input_tokens":%d}`, input))
	case !generates:
		return llm.Reply{}, wire.Verdict{Allowed: true, Status: http.StatusNotFound, Reason: "the twin does not simulate " + r.Path}
	}
	request, err := api.ParseRequest(body)
	if err != nil {
		return llm.Reply{}, err
	}
	a := answer{model: quote(request.Model), input: input}
	a.Turn, a.number = s.next(request)
	a.output = api.Estimate(len(a.Text) + len(a.Tool) + len(a.Arguments))
	document, events := render(a)
	if request.Stream {
		return reply("text/event-stream", strings.Join(events, "\n\n")+"\n\n")
	}
	return reply("application/json", document)
}
