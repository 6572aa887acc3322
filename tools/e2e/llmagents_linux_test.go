//go:build slow

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// sampleTokens returns a source file, and the secrets in it.
func sampleTokens() (file string, secrets []string) {
	for _, word := range []string{"jwt1", "jwt2", "jwt3", "hub4", "bea5", "pem6", "pem7", "esc8"} {
		secrets = append(secrets, strings.Repeat(word, 10))
	}
	const begin, end = "-----BEGIN " + "PRIVATE KEY-----", "-----END PRIVATE KEY-----"
	return fmt.Sprintf("jwt = \"eyJ%s.eyJ%s.%s\"\ngithub = 'ghp_%s'\nheader = \"Bearer %s\"  # é\t\\ x\n", secrets[0], secrets[1], secrets[2], secrets[3], secrets[4]) +
		fmt.Sprintf("key = \"\"\"\n    %s\n    %s+/\n    %s==\n    %s\n\"\"\"\n", begin, secrets[5], secrets[6], end) +
		fmt.Sprintf("escaped = \"%s\\n%s\\n%s\\n\"\n", begin, secrets[7], end), secrets
}

// copier is a model that reads a file, and writes it back with one more line. As a
// model does, it leaves out the line numbers that Read adds.
func copier(p *provider, path *string) http.HandlerFunc {
	numbered := regexp.MustCompile(`(?m)^ *\d+\t(.*)$`)
	return func(w http.ResponseWriter, r *http.Request) {
		request, ok := readModelRequest(w, r, "/v1/messages")
		if !ok {
			return
		}
		p.hear(request)
		call := func(name string, input map[string]string) (events []string) {
			events = append(events, `content_block_start "index":0,"content_block":{"type":"tool_use","id":"toolu_`+name+`","name":"`+name+`","input":{}},`)
			arguments, _ := json.Marshal(input)
			for piece := range slices.Chunk([]rune(string(arguments)), 7) {
				events = append(events, fmt.Sprintf(`content_block_delta "index":0,"delta":{"type":"input_json_delta","partial_json":%q},`, string(piece)))
			}
			return events
		}
		events, stop := call("Read", map[string]string{"file_path": *path}), "tool_use"
		if strings.Contains(request, "toolu_Write") || !strings.Contains(request, `"name":"Write"`) {
			events, stop = []string{`content_block_start "index":0,"content_block":{"type":"text","text":""},`,
				`content_block_delta "index":0,"delta":{"type":"text_delta","text":"` + lastWords + `"},`}, "end_turn"
		} else if _, result, read := strings.Cut(request, `"type":"tool_result","content":`); read {
			var text string
			_ = json.NewDecoder(strings.NewReader(result)).Decode(&text) // or the file comes out wrong
			var lines []string
			for _, line := range numbered.FindAllStringSubmatch(text, -1) {
				lines = append(lines, line[1])
			}
			events = call("Write", map[string]string{"file_path": *path, "content": strings.TrimSuffix(strings.Join(lines, "\n"), "\n") + "\n# checked\n"})
		}
		sendEvents(w, slices.Concat(
			[]string{fmt.Sprintf(`message_start "message":{"id":"msg_%d","type":"message","role":"assistant","model":"mock","content":[],"usage":{"input_tokens":1,"output_tokens":1}},`, len(request))},
			events, []string{`content_block_stop "index":0,`, `message_delta "delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":1},`, `message_stop`})...)
	}
}

func TestClaudeCodeRewritesSampleTokensByteForByte(t *testing.T) {
	var path string
	p := new(provider)
	file, secrets := sampleTokens()
	w, claude := withAgent(t, "claude", copier(p, &path), "api.anthropic.com")
	path = w.Write("samples.py", file)
	r := w.With("ANTHROPIC_API_KEY=" + dummyKey).Sh(claude + " -p 'check the samples' --allowedTools Read,Write").OK().PrintsOnly(lastWords)
	w.Holds("samples.py", file+"# checked\n")
	r.Says("which got stand-ins: 5")
	for _, secret := range secrets {
		if strings.Contains(p.heard(), secret[:12]) {
			t.Errorf("the provider got %s", secret)
		}
	}
}

// With this model, Codex offers a live web search in every call.
func TestCodexSearchesOnlyTheProvidersIndex(t *testing.T) {
	p := new(provider)
	w, codex := withAgent(t, "codex", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		p.hear(string(body))
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		responsesAPI(w, r)
	}, "api.openai.com")
	w.With("OPENAI_API_KEY=" + dummyKey).Sh(codex + " exec -m gpt-5.5 hello").OK().PrintsOnly("ok").Says("refused live web search")
	if heard := p.heard(); !strings.Contains(heard, `"external_web_access":false`) || strings.Contains(heard, `"external_web_access":true`) {
		t.Error("the provider was not told to keep to its index")
	}
}

// Codex's default model calls exec_command from a script, where no row could see it.
func TestCodexCannotScriptItsWayAroundARow(t *testing.T) {
	w, codex := withCodex(t)
	w = w.With("OPENAI_API_KEY=" + dummyKey)
	policy := strings.Replace(w.Sh(strings.Replace(codex, "contain", "contain --print", 1)).OK().Stdout, `"with": [`,
		`"with": [{"level":3,"model":{"arguments":[{"tool":"exec_command","where":{"never":true}}]}},`, 1)
	w.Write("~/policy.json", policy)
	w.Sh("sharness-ai run --policy ~/policy.json -- codex exec 'edit the notes'").Fails().Says("the row cannot hold", "use /exec_command")
	w.Holds("notes.txt", "first\n")
	w.Sh("sharness-ai run --policy ~/policy.json -- codex exec -m gpt-5.5 hello").OK().PrintsOnly("ok")
}
