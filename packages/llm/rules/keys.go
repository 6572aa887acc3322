package llmrules

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// API is a family of model APIs. It is also the op of the llm door's row that
// names an upstream: the resource is the base URL, and [Where.Secret] the key.
type API string

// The APIs.
const (
	Anthropic API = "anthropic" // Messages
	OpenAI    API = "openai"    // Responses and Chat Completions
)

// IsUpstream reports whether a row names an upstream.
func IsUpstream(row policy.Row) bool {
	return row.Op == policy.Op(Anthropic) || row.Op == policy.Op(OpenAI)
}

// Operations of the llm door's rows. Unless it says otherwise, a resource is
// [Planner], [Quarantine], or "/" for both.
const (
	OpModels policy.Op = "models" // only the models in [Where.Names]
	OpTools  policy.Op = "tools"  // only the tools in [Where.Names]
	OpCalls  policy.Op = "calls"  // [Where.Count] of requests
	OpTokens policy.Op = "tokens" // [Where.Total] of tokens
	OpUse    policy.Op = "use"    // conditions on the arguments of the tool "/NAME", or of all
	OpAnswer policy.Op = "answer" // the quarantined model's answer must fit [Where.Schema]
	OpValues policy.Op = "values" // after its task, the planner gets only such answers
	OpWait   policy.Op = "wait"   // the resource, such as "300s", is how long an upstream may be silent
	OpReply  policy.Op = "reply"  // the resource is a [Turn] of the twin's script, as JSON
	// OpProviderTools lets the provider's tools in [Where.Names] reach any host, and not only the app's sites.
	OpProviderTools policy.Op = "provider_tools"
)

// The llm door's two lanes. A request is the planner's unless its path starts with [Quarantine].
const (
	Planner    = "/planner"
	Quarantine = "/quarantine"
)

// StandIn is what the app has for a key. Only its sandbox can reach the door, so
// the text need not be secret, and an agent that remembers its key sees no change.
const StandIn = "sharness-llm-door-stand-in"

// Two values of a sentence's model that name no model.
const (
	ModelTwin = "twin" // the scripted model
	ModelNone = "none" // no llm door, even for an agent whose preset has one
)

// Model puts the model API behind the llm door.
type Model struct {
	// Names are the allowed models; a final "*" matches any rest. Absent allows all.
	Names []string `json:"names,omitzero"`
	// Twin answers from Script, in place of any upstream.
	Twin      bool       `json:"twin,omitzero"`
	Script    []Turn     `json:"script,omitzero"`
	Upstreams []Upstream `json:"upstreams,omitzero"`
	// Tools are those that may be offered, each by name or by hash.
	Tools []string `json:"tools,omitzero"`
	// ProviderTools are those of the provider's that may reach any host.
	ProviderTools []string      `json:"provider_tools,omitzero"`
	Arguments     []Arguments   `json:"arguments,omitzero"`
	Tokens        *policy.Count `json:"tokens,omitzero"`
	Calls         *policy.Count `json:"calls,omitzero"`
	// StallSeconds is how long an upstream may be silent.
	StallSeconds int64        `json:"stall_seconds,omitzero"`
	Quarantine   *Quarantined `json:"quarantine,omitzero"`
}

// Upstream is where one API's requests go.
type Upstream struct {
	API API `json:"api"`
	// URL is the base URL as the API's SDKs take it, and Secret names the key.
	URL    string `json:"url,omitzero"`
	Secret string `json:"secret,omitzero"`
}

// Arguments holds the calls of one tool, or with "*" of all, to conditions.
type Arguments struct {
	Tool  string       `json:"tool"`
	Where policy.Where `json:"where"`
}

// Quarantined is a model that reads untrusted text, has no tools, and answers in a schema.
type Quarantined struct {
	Names  []string       `json:"names,omitzero"`
	Schema jsontext.Value `json:"schema"`
}

// Turn is one answer of the scripted model: text, a call of a tool, or both.
type Turn struct {
	// When is text that the request's latest input must contain.
	When      string         `json:"when,omitzero"`
	Text      string         `json:"text,omitzero"`
	Tool      string         `json:"tool,omitzero"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
}

// checkNames checks a blank of names, with commas between them.
func checkNames(c *policy.Checker, at, names string) {
	for name := range strings.SplitSeq(names, ",") {
		c.Add(at, policy.CheckListedName(name))
	}
}

func checkSchema(c *policy.Checker, at string, schema jsontext.Value) {
	c.Require(schema.Kind() == '{', at, "must be a JSON Schema object")
}

func checkModel(c *policy.Checker, at string, m *Model) {
	policy.Each(c, at+"/names", m.Names, policy.CheckListedName)
	policy.Each(c, at+"/tools", m.Tools, policy.CheckListedName)
	policy.Each(c, at+"/provider_tools", m.ProviderTools, checkProviderTool)
	c.Limit(at+"/stall_seconds", &m.StallSeconds)
	c.Require(m.Tokens == nil || m.Tokens.Max >= 0 && m.Tokens.Seconds >= 0, at+"/tokens", "must not be negative")
	c.Require(m.Calls == nil || m.Calls.Max >= 0 && m.Calls.Seconds >= 0, at+"/calls", "must not be negative")
	for i, u := range m.Upstreams {
		at := policy.Index(at+"/upstreams", i)
		policy.OneOf(c, at+"/api", u.API, Anthropic, OpenAI)
		if u.URL != "" {
			_, err := netsite.ParseBaseURL(u.URL)
			c.Add(at+"/url", err)
		}
		if u.Secret != "" {
			c.Add(at+"/secret", policy.CheckSecretName(u.Secret))
		}
	}
	for i, a := range m.Arguments {
		at := policy.Index(at+"/arguments", i)
		c.Require(a.Tool == "*" || policy.ConsistsOf(a.Tool, "._-"), at+"/tool", `must be a tool's name, or "*"`)
		c.Require(a.Where.Secret == "", at+"/where/secret", "has no meaning for a tool's arguments")
		c.Where(at+"/where", &a.Where)
	}
	for i, t := range m.Script {
		c.Require(t.Text != "" || t.Tool != "", policy.Index(at+"/script", i), "needs text or a tool")
		c.Require(t.Arguments == nil || t.Tool != "" && t.Arguments.Kind() == '{', policy.Index(at+"/script", i)+"/arguments", "must be an object, beside a tool")
	}
	if q := m.Quarantine; q != nil {
		policy.Each(c, at+"/quarantine/names", q.Names, policy.CheckListedName)
		checkSchema(c, at+"/quarantine/schema", q.Schema)
	}
}
