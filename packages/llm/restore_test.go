package llm

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/api"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/rules"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/tree"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func quoted(text string) string {
	raw, _ := json.Marshal(text)
	return string(raw)
}

// provider is a target that answers each body.
type provider func(body string) string

func (p provider) Send(_ context.Context, r Request) (Reply, error) {
	body, _ := io.ReadAll(r.Body)
	text, kind := p(string(body)), "application/json"
	if !strings.HasPrefix(text, "{") {
		kind = "text/event-stream"
	}
	return Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {kind}}, Body: io.NopCloser(strings.NewReader(text))}, nil
}

func gateWith(t *testing.T, key string, rows ...policy.Row) *gate {
	set, err := rules.Compile(rows, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return newGate(set, nil, []byte(key), nil)
}

// turn returns what the provider and the app get of one exchange.
func (g *gate) turn(path, body string, p provider) (sent, got string, err error) {
	g.target = provider(func(body string) string {
		sent = body
		return p(body)
	})
	var out strings.Builder
	x := &exchange{gate: g, begin: func(int, http.Header) {}, write: func(text []byte) error {
		_, err := out.Write(text)
		return err
	}}
	x.endpoint, _ = locate(http.MethodPost, path, nil)
	err = x.run(context.Background(), strings.NewReader(body), int64(len(body)), noDeadline)
	return sent, out.String(), err
}

var standIn = regexp.MustCompile(`SHARNESS_SECRET_[0-9a-f]{24}`)

// sampleFile returns a text with secrets, near misses of stand-ins, and all that JSON escapes.
func sampleFile(r *rand.Rand) (text string, secrets []string) {
	secret := func() string {
		secrets = append(secrets, fmt.Sprintf("x%016x%016xY", r.Uint64(), r.Uint64()))
		return secrets[len(secrets)-1]
	}
	for range 1 + r.IntN(12) {
		switch line := []string{"\n", `\n`, "\r\n    ", "\n+"}[r.IntN(4)]; r.IntN(8) {
		case 0:
			text += "ghp_" + secret()
		case 1:
			text += "Bearer " + secret()
		case 2:
			text += " eyJ" + secret() + ".eyJ" + secret() + "." + secret()
		case 3:
			text += "-----BEGIN " + "PRIVATE KEY-----" + line + secret() + "+/" + line + secret() + "==" + line + "-----END PRIVATE KEY-----"
		case 4:
			text += ("SHARNESS_SECRET_" + strings.Repeat("0a", 13))[:r.IntN(43)]
		case 5:
			text += " SHARNESghp_" + secret()
		default:
			text += []string{`"`, `\`, "é😀", "S", "\t", "\x01", "some words"}[r.IntN(7)]
		}
		text += []string{" ", "\n", "'"}[r.IntN(3)]
	}
	return text + "THE AWS", secrets
}

func split(r *rand.Rand, text string) (pieces []string) {
	most := []int{2, 9, 60}[r.IntN(3)]
	for runes := []rune(text); len(runes) > 0; {
		n := min(r.IntN(most), len(runes))
		pieces, runes = append(pieces, string(runes[:n])), runes[n:]
	}
	return pieces
}

// shapes has each format's reply of one text and one call. PIECE is a part of either, and the deltas of the two are mixed.
var shapes = map[string]struct{ document, first, text, call, last string }{
	"/v1/messages": {
		`{"content":[{"type":"text","text":TEXT},{"type":"tool_use","name":"write","input":INPUT}]}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","name":"write","input":{}}}`,
		`{"type":"content_block_delta","index":0,"delta":{"text":PIECE}}`,
		`{"type":"content_block_delta","index":1,"delta":{"partial_json":PIECE}}`,
		`{"type":"message_stop"}`,
	},
	"/v1/responses": {
		`{"output":[{"type":"message","content":[{"type":"output_text","text":TEXT}]},{"type":"function_call","name":"write","arguments":ARGUMENTS}]}`,
		`{"type":"response.created"}`,
		`{"type":"response.output_text.delta","output_index":0,"delta":PIECE}`,
		`{"type":"response.function_call_arguments.delta","output_index":1,"delta":PIECE}`,
		`{"type":"response.completed","response":DOCUMENT}`,
	},
	"/v1/chat/completions": {
		`{"choices":[{"message":{"content":TEXT,"tool_calls":[{"function":{"name":"write","arguments":ARGUMENTS}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"write"}}]}}]}`,
		`{"choices":[{"delta":{"content":PIECE}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"function":{"arguments":PIECE}}]}}]}`,
		"[DONE]",
	},
}

// joined puts together the pieces of the events that have a shape.
func joined(stream, shape string) (text string) {
	before, after, _ := strings.Cut(shape, "PIECE")
	for events := api.Events(strings.NewReader(stream)); events.Scan(); {
		data, _ := api.Data(events.Bytes())
		if rest, ok := strings.CutPrefix(string(data), before); ok {
			n, _ := tree.Parse([]byte(strings.TrimSuffix(rest, after)))
			text += string(n.Bytes())
		}
	}
	return text
}

func TestRestoringUndoesRedactionUnderAnySplit(t *testing.T) {
	input := func(text string) string { return `{"content":` + quoted(text) + "}" }
	for seed := range uint64(100) {
		for path, shape := range shapes {
			r := rand.New(rand.NewPCG(seed, 17))
			file, secrets := sampleFile(r)
			document := func(text string) string {
				return strings.NewReplacer("TEXT", quoted(text), "INPUT", input(text), "ARGUMENTS", quoted(input(text))).Replace(shape.document)
			}
			heard := func(body string) string {
				n, _ := tree.Parse([]byte(body))
				return n.Get("messages").Children()[0].Text("content")
			}
			var upstream string
			stream := func(body string) string {
				events := []string{event(shape.first)}
				left, forms := [2][]string{split(r, heard(body)), split(r, input(heard(body)))}, [2]string{shape.text, shape.call}
				for len(left[0])+len(left[1]) > 0 {
					if i := r.IntN(2); len(left[i]) > 0 {
						events = append(events, "event: delta\n", event(strings.Replace(forms[i], "PIECE", quoted(left[i][0]), 1)))
						left[i] = left[i][1:]
					}
				}
				upstream = strings.Join(events, "") + event(strings.Replace(shape.last, "DOCUMENT", document(heard(body)), 1))
				return upstream
			}
			g, ask := gateWith(t, "key"), `{"model":"m","messages":[{"role":"user","content":`+quoted(file)+"}]"
			sent, got, err := g.turn(path, ask+`,"stream":true}`, stream)
			if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(sent, secret) }) {
				t.Fatalf("seed %d: the provider got a secret: %s", seed, sent)
			}
			if err != nil || joined(got, shape.text) != file || joined(got, shape.call) != input(file) || strings.Count(got, "event: delta\n") != strings.Count(upstream, "event: delta\n") ||
				!strings.HasSuffix(got, event(strings.Replace(shape.last, "DOCUMENT", document(file), 1))) || !standIn.MatchString(sent) && got != upstream {
				t.Fatalf("seed %d, %s: %v\nwant %q\ntext %q\ncall %q", seed, path, err, file, joined(got, shape.text), joined(got, shape.call))
			}
			if _, got, err = g.turn(path, ask+"}", func(body string) string { return document(heard(body)) }); err != nil || got != document(file) {
				t.Fatalf("seed %d, %s: %v\nwant %s\ngot  %s", seed, path, err, document(file), got)
			}
		}
	}
}

const bearer = "a1B2a1B2a1B2a1B2a1B2a1B2a1B2a1B2a1B2"

// Each reply has RESTORED where the app must get the value, and KEPT where it must get the
// stand-in. Back in the next request, in this session or a later one, it is as the provider wrote it.
func TestAConversationGoesBackAsTheProviderWroteIt(t *testing.T) {
	for path, c := range map[string]struct{ reply, history, items string }{
		"/v1/messages": {`{"content":[ITEMS]}`, `{"role":"assistant","content":[ITEMS]}`, `{"type":"thinking","thinking":"KEPT","signature":"s"},
			{"type":"server_tool_use","input":{"query":"KEPT"}},{"type":"mcp_tool_use","input":{"a":"KEPT"}},{"type":"compaction","content":"KEPT"},
			{"type":"text","text":"xRESTORED"},{"type":"tool_use","input":{"id":"RESTORED","RESTORED":[1.0,"\nRESTORED"]}}`},
		"/v1/responses": {`{"output":[ITEMS]}`, "ITEMS", `{"type":"reasoning","summary":[{"type":"summary_text","text":"KEPT"}]},
			{"type":"mcp_approval_request","arguments":"KEPT"},{"type":"mcp_call","arguments":"KEPT"},{"type":"web_search_call","action":{"query":"KEPT"}},
			{"type":"shell_call","call_id":"c","environment":{"type":"container_reference"},"action":{"commands":["KEPT"]}},
			{"type":"shell_call_output","call_id":"c","output":[{"stdout":"KEPT"}]},
			{"type":"shell_call","call_id":"d","action":{"commands":["RESTORED"]}},{"type":"apply_patch_call","operation":{"diff":"+RESTORED"}},
			{"type":"custom_tool_call","input":"f(\"RESTORED\")"},{"type":"function_call","arguments":"{\"a\":\"RESTORED\"}"}`},
		"/v1/chat/completions": {`{"choices":[{"message":ITEMS}]}`, "ITEMS", `{"role":"assistant","reasoning_content":"KEPT","content":"RESTORED",
			"tool_calls":[{"function":{"arguments":"{\"a\":\"RESTORED\"}"}},{"custom":{"input":"RESTORED"}}]}`},
	} {
		ask := func(more string) string {
			return `{"model":"m","messages":[{"role":"user","content":"Bearer ` + bearer + `"}` + more + "]}"
		}
		fill := func(shape, restored, kept string) string {
			return strings.NewReplacer("RESTORED", restored, "KEPT", kept).Replace(strings.Replace(shape, "ITEMS", c.items, 1))
		}
		var name string
		answer := func(body string) string {
			name = standIn.FindString(body)
			return fill(c.reply, name, name)
		}
		first := gateWith(t, "key")
		if _, got, err := first.turn(path, ask(""), answer); err != nil || got != fill(c.reply, bearer, name) {
			t.Errorf("%s: the app got %s, %v", path, got, err)
		}
		history, written := ask(","+fill(c.history, bearer, name)), strings.Replace(ask(","+fill(c.history, name, name)), bearer, name, 1)
		for _, g := range []*gate{first, gateWith(t, "key")} {
			if sent, _, err := g.turn(path, history, answer); err != nil || sent != written {
				t.Errorf("%s: the provider got %s, %v", path, sent, err)
			}
		}
		if sent, _, _ := first.turn(path, `{"model":"m","input":"a summary with `+bearer+`"}`, answer); strings.Contains(sent, bearer) {
			t.Errorf("%s: a value that the door restored reached the provider: %s", path, sent)
		}
		if sent, _, _ := gateWith(t, "another").turn(path, ask(""), answer); strings.Contains(written, standIn.FindString(sent)) {
			t.Errorf("%s: a stand-in does not depend on the key", path)
		}
	}
}

func TestStreamedCallsOfTheProvidersKeepTheirStandIns(t *testing.T) {
	for path, stream := range map[string]string{
		"/v1/messages": event(`{"type":"content_block_start","index":0,"content_block":{"type":"server_tool_use"}}`) +
			event(`{"type":"content_block_delta","index":0,"delta":{"partial_json":"KEPT"}}`) + event(`{"type":"message_stop"}`),
		"/v1/responses": event(`{"type":"response.output_item.added","output_index":0,"item":{"type":"shell_call","environment":{"type":"container_reference"}}}`) +
			event(`{"type":"response.shell_call_command.delta","output_index":0,"delta":"KEPT"}`) +
			event(`{"type":"response.reasoning_text.delta","output_index":1,"delta":"KEPT"}`) + event(`{"type":"response.completed"}`),
	} {
		answer := func(body string) string { return strings.ReplaceAll(stream, "KEPT", standIn.FindString(body)) }
		if sent, got, err := gateWith(t, "key").turn(path, `{"model":"m","stream":true,"system":"Bearer `+bearer+`"}`, answer); err != nil || got != answer(sent) || !standIn.MatchString(got) {
			t.Errorf("%s: got %s, %v", path, got, err)
		}
	}
}

func TestAStandInThatTheDoorHasNotSeenIsWithheld(t *testing.T) {
	const path, read = "/v1/messages", `"system":"Bearer ` + bearer + `"`
	earlier, _, _ := gateWith(t, "key").turn(path, `{"model":"m",`+read+"}", func(string) string { return `{"content":[]}` })
	name, shape := standIn.FindString(earlier), shapes[path]
	piece := func(text string) string { return event(strings.Replace(shape.call, "PIECE", quoted(text), 1)) }
	for stream, reply := range map[string]string{
		"false": `{"content":[{"type":"tool_use","input":{"a":"` + name + `"}}]}`,
		"true":  event(shape.first) + piece(`{"a":"`+name[:20]) + piece(name[20:]+`"}`) + event(shape.last),
	} {
		g, answer := gateWith(t, "key"), func(string) string { return reply }
		if _, got, err := g.turn(path, `{"model":"m","stream":`+stream+"}", answer); err == nil || !strings.Contains(err.Error(), "has not seen") || strings.Contains(got, "SHARNESS") {
			t.Errorf("got %s, %v", got, err)
		}
		if _, got, err := g.turn(path, `{"model":"m","stream":`+stream+","+read+"}", answer); err != nil || !strings.Contains(got, bearer) {
			t.Errorf("once the secret has been read again: got %s, %v", got, err)
		}
	}
}

func TestRowsJudgeTheRestoredCall(t *testing.T) {
	g := gateWith(t, "key", policy.Row{Resource: "/send", Op: llmrules.OpUse, Where: &policy.Where{RefuseSecrets: true}})
	for tool, passes := range map[string]bool{"send": false, "write": true} {
		_, got, err := g.turn("/v1/messages", `{"model":"m","system":"ghp_`+bearer+`"}`, func(body string) string {
			return `{"content":[{"type":"tool_use","name":"` + tool + `","input":{"a":"` + standIn.FindString(body) + `"}}]}`
		})
		if (err == nil) != passes || strings.Contains(got, bearer) != passes {
			t.Errorf("%s: got %s, %v", tool, got, err)
		}
	}
}
