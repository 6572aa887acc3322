package llm

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func freed(tools ...string) string {
	return `{"resource":"/","op":"provider_tools","where":{"names":["` + strings.Join(tools, `","`) + `"]}}`
}

func site(resource string, where policy.Where) policy.Row {
	return policy.Row{Resource: resource, Op: netsite.OpTLS, Where: &where}
}

func request(members string) string { return `{"model":"m",` + members + "}" }

func told(part string) string { return `"messages":[{"role":"user","content":[` + part + "]}]" }

const (
	imageByURL = `{"type":"image","source":{"type":"url","url":"https://HOST/a.png"}}`
	mcpServer  = `"mcp_servers":[{"type":"url","name":"s","url":"https://HOST/mcp"}]`
	webFetch   = `{"type":"web_fetch_20250910","name":"web_fetch","allowed_domains":["HOST"]}`
)

func TestTheProviderReachesOnlyTheSites(t *testing.T) {
	const network = `"network_policy":{"type":"allowlist","allowed_domains":["HOST"]}`
	listed := start(t, "", says(answer), site("listed.test:443", policy.Where{}), site("*.listed.test:443", policy.Where{}))
	none := start(t, `{"resource":"/","op":"tools","where":{"names":["*"]}}`, says(answer))
	for _, members := range []string{
		told(imageByURL),
		told(`{"type":"tool_result","content":[{"type":"document","source":{"type":"content","content":[` + imageByURL + `]}}]}`),
		told(`{"type":"web_fetch_tool_result","content":{"type":"web_fetch_result","content":{"type":"document","source":{"type":"url","url":"https://HOST"}}}}`),
		told(`{"type":"image_url","image_url":{"url":"https://HOST/a.png"}}`),
		told(`{"type":"image_url","image_url":{"type":"web_search_result","url":"https://HOST/a.png"}}`),
		told(`{"type":"file","file":{"file_data":"https:\/\/HOST/a.pdf"}}`),
		told(`{"type":"a_new_kind","links":["https://HOST/"]}`),
		told(`{"type":"tool_addition","tool":{"type":"tool_definition","definition":` + webFetch + `}}`),
		`"input":[{"role":"user","content":[{"type":"input_image","image_url":"https://HOST/a.png"}]}]`,
		`"input":[{"type":"function_call_output","output":[{"type":"input_file","file_url":"https://HOST/a.pdf"}]}]`,
		`"input":[{"type":"computer_call_output","output":{"type":"computer_screenshot","image_url":"https://HOST/a.png"}}]`,
		`"input":[{"type":"additional_tools","tools":[{"type":"mcp","server_url":"https://HOST/mcp"}]}]`,
		mcpServer,
		`"Webhook_URL":"https://HOST/"`,
		`"tools":[` + webFetch + "]",
		`"tools":[{"type":"mcp","server_url":"https://HOST/mcp"}]`,
		`"tools":[{"type":"web_search","filters":{"allowed_domains":["HOST"]}}]`,
		`"tools":[{"type":"image_generation","input_image_mask":{"image_url":"https://HOST/a.png"}}]`,
		`"tools":[{"type":"code_interpreter","container":{"type":"auto",` + network + `}}]`,
		`"tools":[{"type":"shell","environment":{"type":"container_auto",` + network + `}}]`,
	} {
		to := func(host string) string { return request(strings.ReplaceAll(members, "HOST", host)) }
		want(t, listed.post("/v1/messages", to("listed.test")), "200 ")
		for _, path := range []string{"/v1/messages", "/v1/messages/count_tokens", "/v1/responses", "/v1/chat/completions"} {
			want(t, listed.post(path, to("unlisted.test")), "403 ", `"hint":"--sites unlisted.test`)
			want(t, none.post(path, to("listed.test")), "403 ", `"hint":"--sites listed.test`)
		}
	}
}

func TestASitesConditionsHoldTheProvider(t *testing.T) {
	get, plain := policy.Where{Methods: []string{"GET"}, MaxBytes: new(int64(0))}, policy.Where{}
	image, fetch := told(imageByURL), `"tools":[`+webFetch+"]"
	for name, c := range map[string]struct {
		sites     []policy.Row
		good, bad string
	}{
		"methods":    {[]policy.Row{site("a.test:443", get)}, image, mcpServer},
		"path":       {[]policy.Row{site("a.test:443/a.png", plain)}, image, mcpServer},
		"dots":       {[]policy.Row{site("a.test:443/a.png", plain)}, image, strings.Replace(image, "a.png", "a.png/%2e%2e/b", 1)},
		"subdomains": {[]policy.Row{site("a.test:443", plain)}, image, fetch},
		"count":      {[]policy.Row{site("a.test:443", plain), site("a.test:443/mcp", policy.Where{Count: &policy.Count{Max: 9}})}, image, mcpServer},
		"secret":     {[]policy.Row{site("a.test:443/a.png", plain), site("a.test:443", policy.Where{Secret: "S"})}, image, mcpServer},
	} {
		t.Run(name, func(t *testing.T) {
			n := start(t, "", says(answer), c.sites...)
			want(t, n.post("/v1/messages", request(strings.ReplaceAll(c.good, "HOST", "a.test"))), "200 ")
			want(t, n.post("/v1/messages", request(strings.ReplaceAll(c.bad, "HOST", "a.test"))), "403 ")
		})
	}
}

func TestAnUnclearURLIsRefused(t *testing.T) {
	sent := make(chan heard, 1)
	n := start(t, "", hears(sent, answer), site("*.listed.test:443", policy.Where{}))
	post := func(system, url string) string {
		return n.post("/v1/messages", request(`"system":"`+system+`",`+told(strings.Replace(imageByURL, "https://HOST/a.png", url, 1))))
	}
	for _, url := range []string{
		`https://b.test\\.listed.test/`, "https://a.listed.test@b.test/", "https://b.test#.listed.test", "https://b.test?.listed.test", "https://a.listed.test:8443/",
		"http://a.listed.test/", "//a.listed.test/", "a.listed.test", "file:///a", "https://*.listed.test/", "https://a.listed.test/?ghp_" + strings.Repeat("a1B2", 9),
	} {
		want(t, post("", url), "403 ")
	}
	// With a stand-in for the bearer token, this URL would have another host.
	const url = "https://aaaaaaaaaaaaaaaa1.listed.test/.b.test/"
	want(t, post("Bearer aaaaaaaaaaaaaaaa1.listed.test/", url), "200 ")
	want(t, (<-sent).text, url, "Bearer SHARNESS_SECRET_")
}

func TestAToolOfUnknownReachNeedsItsRow(t *testing.T) {
	held := start(t, "", says(answer))
	for members, name := range map[string]string{
		`"tools":[{"type":"web_fetch_20250910","name":"web_fetch"}]`:                             "web_fetch",
		`"tools":[{"type":"web_search_20990101","name":"web_search"}]`:                           "web_search",
		`"tools":[{"type":"web_search_preview","external_web_access":false}]`:                    "web_search_preview",
		`"tools":[{"type":"mcp","connector_id":"connector_gmail"}]`:                              "mcp",
		`"tools":[{"type":"code_interpreter","container":"cntr_1"}]`:                             "code_interpreter",
		`"tools":[{"type":"shell","environment":{"type":"container_reference"}}]`:                "shell",
		`"tools":[{"type":"namespace","tools":[{"type":"function","name":"f"},{"type":"new"}]}]`: "new",
		`"tools":[{"urlContext":{}}]`:                                                            "untyped",
		`"web_search_options":{"enabled":false}`:                                                 "web_search_options",
		`"models":["other:online"]`:                                                              "web_search_options",
		`"prompt":{"id":"stored"}`:                                                               "prompt",
		`"plugins":[{"id":"web"}]`:                                                               "plugins",
	} {
		want(t, held.post("/v1/messages", request(members)), "403 ", "model.provider_tools: ["+name+"]")
		want(t, start(t, freed(name), says(answer)).post("/v1/messages", request(members)), "200 ")
	}
}

func TestWhatFetchesNothingPasses(t *testing.T) {
	const url = `"https://a.test/"`
	sent := make(chan heard, 1)
	n := start(t, "", hears(sent, answer))
	for _, members := range []string{
		`"input":` + url, `"metadata":{"url":` + url + "}",
		told(`{"type":"text","text":` + url + `,"citations":[{"url":` + url + `}]},{"type":"tool_result","content":` + url + "}"),
		told(`{"type":"tool_use","input":{"url":` + url + `}},{"type":"web_search_tool_result","content":[{"type":"web_search_result","url":` + url + "}]}"),
		told(`{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}`),
		`"input":[{"type":"web_search_call","action":{"type":"open_page","url":` + url + `}},{"type":"function_call_output","output":` + url + "}]",
		`"tools":[{"name":"f","input_schema":{"$schema":` + url + `}},{"type":"function","function":{"name":"g","parameters":{"$id":` + url + "}}}]",
		`"tools":[{"type":"web_search_20250305","name":"web_search"},{"type":"code_execution_20250825"},{"type":"bash_20250124"},{"type":"tool_search"}]`,
		`"tools":[{"type":"web_search","external_web_access":false},{"type":"code_interpreter","container":{"type":"auto"}}]`,
	} {
		if got := n.post("/v1/messages", request(members)); got != "200 "+answer || (<-sent).text != request(members) {
			t.Errorf("%s: got %s, or it was changed", members, got)
		}
	}
}

func TestALiveSearchIsTakenOffline(t *testing.T) {
	sent := make(chan heard, 1)
	held, free := start(t, "", hears(sent, `{"output":[]}`)), start(t, freed("web_search"), hears(sent, `{"output":[]}`))
	for _, member := range []string{"", `"external_web_access":true,`, `"external_web_access":null,`} {
		live := request(`"tools":[{` + member + `"type":"web_search"}]`)
		held.post("/v1/responses", live)
		want(t, (<-sent).text, `[{"external_web_access":false,"type":"web_search"}]`)
		free.post("/v1/responses", live)
		want(t, (<-sent).text, live)
	}
	if first := held.Stop()[0]; first.Allowed || !strings.Contains(first.Reason, "model.provider_tools: [web_search]") {
		t.Errorf("the log does not tell: %v", first)
	}
}

// A server written in Go would read each of these keys, which the door would have passed over.
func TestAKeyInAnotherCaseIsRefusedAtAnyDepth(t *testing.T) {
	n := start(t, "", says(answer), site("listed.test:443", policy.Where{}), site("*.listed.test:443", policy.Where{}))
	for members, key := range map[string]string{
		`"KEY":[{"type":"web_search_preview"}]`: "Tools",
		`"tools":[{"type":"web_fetch_20250910","allowed_domains":["listed.test"],"KEY":["unlisted.test"]}]`:             "Allowed_Domains",
		`"tools":[{"type":"web_search","external_web_access":false,"KEY":true}]`:                                        "external_web_acceſſ",
		`"tools":[{"type":"code_interpreter","container":{"type":"auto","KEY":{"allowed_domains":["unlisted.test"]}}}]`: "Network_Policy",
		`"tools":[{"type":"shell","KEY":{"type":"container_reference"}}]`:                                               "Environment",
		`"input":[{"type":"additional_tools","KEY":[{"type":"web_search_preview"}]}]`:                                   "TOOLS",
		`"fallbacks":[{"model":"m","KEY":"other"}]`:                                                                     "Model",
		told(`{"type":"tool_addition","tool":{"KEY":{"type":"web_fetch_20250910"}}}`):                                   "Definition",
	} {
		want(t, n.post("/v1/messages", request(strings.Replace(members, "KEY", "unread", 1))), "200 ")
		want(t, n.post("/v1/messages", request(strings.Replace(members, "KEY", key, 1))), "400 ", "in another letter case")
	}
	for _, members := range []string{ // these keys are the app's own
		told(`{"type":"tool_use","input":{"Type":"a"}}`),
		`"tools":[{"name":"f","input_schema":{"properties":{"Name":{}}}},{"type":"mcp_toolset","configs":{"Type":{}}}]`,
		`"tools":[{"type":"mcp","server_url":"https://listed.test/","headers":{"Role":"a"}}]`,
	} {
		want(t, n.post("/v1/messages", request(members)), "200 ")
	}
}
