package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// provider is a mock API that keeps the bodies that it is sent.
type provider struct {
	mu     sync.Mutex
	bodies []string
}

func (p *provider) hear(body string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bodies = append(p.bodies, body)
}

func (p *provider) heard() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Join(p.bodies, "\n")
}

// ServeHTTP repeats the body, in a reply that fits all three formats.
func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	p.hear(string(body))
	text, _ := json.Marshal(string(body))
	fmt.Fprintf(w, `{"content":[{"type":"text","text":%s}],"output":[],"choices":[],"usage":{"input_tokens":60}}`, text)
}

func withProvider(w *rig.World, handler http.Handler) *rig.World {
	api := w.HTTP("localhost", handler)
	return w.With("ANTHROPIC_API_KEY="+modelKey, "ANTHROPIC_BASE_URL="+api.URL, "OPENAI_API_KEY="+modelKey, "OPENAI_BASE_URL="+api.URL+"/v1")
}

func postModel(path, members string) string {
	return fmt.Sprintf(`curl -sS "$ANTHROPIC_BASE_URL/v1/%s" -d '{"model":"m",%s}';`, path, members)
}

func modelPolicy(w *rig.World, model string) string {
	return w.Write("~/policy.json", `{"pbp":1,"level":5,"contain":{"agent":"a","workspace":".","model":"twin"},"with":[{"level":3,"model":`+model+`}]}`)
}

func TestModelStandInsAreRestoredAndLastAcrossRuns(t *testing.T) {
	p, token := new(provider), "ghp_"+strings.Repeat("a1B2", 9)
	w := withProvider(world(t), p)
	for range 2 {
		w.Contain(askModel("m", "use "+token+" and "+token), "--model", "m").OK().Prints("use " + token + " and " + token).Says("which got stand-ins: 1")
	}
	withProvider(rig.New(t), p).Contain(askModel("m", token), "--model", "m").OK().Prints(token)
	got := regexp.MustCompile(`SHARNESS_SECRET_\w+`).FindAllString(p.heard(), -1)
	if strings.Contains(p.heard(), token) || len(got) != 5 || got[0] != got[3] || got[0] == got[4] {
		t.Errorf("want one stand-in for both runs, and another for another person; the provider got %s", p.heard())
	}
}

func TestModelProviderFetchesOnlyFromTheSites(t *testing.T) {
	p := new(provider)
	w := withProvider(world(t), p)
	const image = `"messages":[{"role":"user","content":[{"type":"image","source":{"type":"url","url":"https://far.test/1"}}]}]`
	calls := postModel("messages", image) +
		postModel("messages", `"tools":[{"type":"web_fetch_20250910","name":"web_fetch","allowed_domains":["far.test/2"]}]`) +
		postModel("messages", `"mcp_servers":[{"type":"url","name":"s","url":"https://far.test/3"}]`) +
		postModel("responses", `"tools":[{"type":"mcp","server_url":"https://far.test/4"}]`) +
		postModel("responses", `"input":[{"role":"user","content":[{"type":"input_file","file_url":"https://far.test/5"}]}]`) +
		postModel("chat/completions", `"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"https://far.test/6"}}]}]`)
	w.Contain(calls, "--model", "m").OK().Says("add --sites far.test")
	layer := w.Write("~/layer.json", `{"pbp":1,"level":3,"id":"org","network":{"sites":["other.test"]}}`)
	w.Contain(calls, "--model", "twin", "--sites", "far.test,*.far.test", "--layer", layer).OK().Omits("twin heard")
	if p.heard() != "" {
		t.Fatalf("with no sites, the provider got %s", p.heard())
	}
	w.Contain(calls, "--model", "m", "--sites", "far.test,*.far.test").OK().Omits("refused")
	if got := strings.Count(p.heard(), "far.test/"); got != 6 {
		t.Errorf("with the site, the provider got %d of 6", got)
	}
	w.Run(modelPolicy(w, `{"tools":[]}`), postModel("messages", image)).OK().Prints("permission_error").Omits("twin heard")
}

func TestModelRefusalsAreEachNamed(t *testing.T) {
	w := withProvider(world(t), new(provider))
	connect := func(host string) string {
		return postModel("messages", `"mcp_servers":[{"type":"url","name":"s","url":"https://`+host+`/"}]`)
	}
	r := w.Contain(connect("a.test")+connect("b.test")+connect("a.test")+postModel("messages", `"tools":[{"type":"web_fetch_20250910","name":"web_fetch"}]`), "--model", "m")
	r.OK().Says("would connect to a.test", "would connect to b.test", "add --sites b.test", "provider_tools: [web_fetch]")
	if n := strings.Count(r.Stderr, "sharness-ai: refused"); n != 3 {
		t.Errorf("%d lines for 3 distinct refusals: %s", n, r)
	}
}

func TestModelProviderToolsNeedTheirRowAndTheLayers(t *testing.T) {
	w, call := world(t), postModel("messages", `"tools":[{"type":"web_fetch_20250910","name":"web_fetch"}]`)
	w.Contain(call, "--model", "twin").OK().Says("model.provider_tools: [web_fetch]").Omits("twin heard")
	const free = `{"provider_tools":["web_fetch"]}`
	layer := func(keys string) string { return w.Write("~/layer.json", `{"pbp":1,"level":3,"id":"org",`+keys+"}") }
	w.Run(modelPolicy(w, "{}"), call, "--layer", layer(`"model":`+free)).OK().Omits("twin heard")
	policy := modelPolicy(w, free)
	w.Run(policy, call).OK().Prints("twin heard")
	w.Run(policy, call, "--layer", layer(`"network":{"sites":[]}`)).OK().Omits("twin heard")
	w.Run(policy, call, "--layer", layer(`"network":{"sites":[]},"model":`+free)).OK().Prints("twin heard")
}

// keptAliveScript calls twice on each of 150 connections. Its timeout only ends a hang.
const keptAliveScript = `
import http.client, os
connections = [http.client.HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://"), timeout=30) for _ in range(150)]
for connection in connections * 2:
    connection.request("POST", "/v1/messages", '{"model":"m"}')
    assert b"twin heard" in connection.getresponse().read()
print("all answered")
`

func TestModelCallsWaitForNoIdleConnection(t *testing.T) {
	rig.Need(t, "python3")
	w := world(t)
	w.Write("client.py", keptAliveScript)
	w.Contain("python3 client.py", "--model", "twin").OK().Prints("all answered")
}

// A large body is not kept by the net door, so the provider may answer while it is on its way.
func TestModelLargeBodiesArriveWholeOrGetTheEarlyAnswer(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "early" {
			http.Error(w, "refused early", http.StatusUnauthorized)
			return
		}
		n, _ := io.Copy(io.Discard, r.Body)
		fmt.Fprintf(w, `{"content":[],"got":%d}`, n)
	})
	w := world(t)
	body := `{"model":"m","system":"` + strings.Repeat("x", 5<<20) + `"}`
	w.Write("body.json", body)
	api := w.HTTPS("model.test", handler)
	w.With("ANTHROPIC_API_KEY="+modelKey, "ANTHROPIC_BASE_URL="+api.URL).Contain(`
		for query in early whole; do curl -sS "$ANTHROPIC_BASE_URL/v1/messages?$query" --data-binary @body.json; done
		curl -sS -H 'Transfer-Encoding: chunked' "$ANTHROPIC_BASE_URL/v1/messages" --data-binary @body.json`, "--model", "m", "--resolve", "model.test=127.0.0.1").
		OK().Prints("refused early", strings.Repeat(fmt.Sprintf(`{"content":[],"got":%d}`, len(body)), 2))
}

func TestModelBudgetOfALayerIsPrinted(t *testing.T) {
	w := world(t)
	layer := w.Write("~/layer.json", `{"pbp":1,"level":3,"id":"org","model":{"tokens":{"max":100}}}`)
	w.Contain("true", "--model", "twin", "--tokens", "5000", "--layer", layer).OK().Says("of a budget of 100")
	w.Contain("true", "--model", "twin", "--tokens", "50", "--layer", layer).OK().Says("of a budget of 50")
}

func TestModelConditionWithNoMeaningRefusesTheLaunch(t *testing.T) {
	w := world(t)
	where := func(condition string) string {
		return modelPolicy(w, `{"arguments":[{"tool":"pay","where":{`+condition+`}}]}`)
	}
	w.Run(where(`"max_bytes":9`), "true").OK()
	for _, condition := range []string{`"append_only":true`, `"methods":["GET"]`, `"executable":true`} {
		w.Run(where(condition), "true").Exits(125).Says("the conditions on a tool are")
		w.Sharness("policy", "check", where(condition)).Fails().Prints("the conditions on a tool are")
	}
}

func TestModelRowsThatAnAgentGoesAroundAreNoBoundary(t *testing.T) {
	w := withProvider(world(t), new(provider))
	w.Contain("true", "--agent", "gemini").OK()
	w.Contain("true", "--agent", "gemini", "--tokens", "100").Exits(125).Says("calls Google's API itself")
	w.Contain("true", "--model", "m").OK().Omits("around the llm door")
	w.Contain("true", "--model", "m", "--sites", "openrouter.ai").OK().Says("a model at openrouter.ai around the llm door")
}
