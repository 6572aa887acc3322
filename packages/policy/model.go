package policy

import (
	"errors"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// API is a family of model APIs. It is also the op of the llm door's row that
// names an upstream: the resource is the base URL, and [Where.Secret] the key.
type API string

// The APIs.
const (
	Anthropic API = "anthropic" // Messages
	OpenAI    API = "openai"    // Responses and Chat Completions
)

// Operations of the llm door's rows. Unless it says otherwise, a resource is
// [Planner], [Quarantine], or "/" for both.
const (
	OpModels Op = "models" // only the models in [Where.Names]
	OpTools  Op = "tools"  // only the tools in [Where.Names]
	OpCalls  Op = "calls"  // [Where.Count] of requests
	OpTokens Op = "tokens" // [Where.Total] of tokens
	OpUse    Op = "use"    // conditions on the arguments of the tool "/NAME", or of all
	OpAnswer Op = "answer" // the quarantined model's answer must fit [Where.Schema]
	OpValues Op = "values" // after its task, the planner gets only such answers
	OpWait   Op = "wait"   // the resource, such as "300s", is how long an upstream may be silent
	OpReply  Op = "reply"  // the resource is a [Turn] of the twin's script, as JSON
	// OpProviderTools lets the provider's tools in [Where.Names] reach any host, and not only the app's sites.
	OpProviderTools Op = "provider_tools"
)

// The llm door's two lanes. A request is the planner's unless its path starts with [Quarantine].
const (
	Planner    = "/planner"
	Quarantine = "/quarantine"
)

// FaceAPI is the llm door's plain face: the model APIs, in plain HTTP.
const FaceAPI Face = "api"

// ModelAddress is where that face listens inside the app's sandbox.
const ModelAddress = "127.0.0.1:1022"

// What the app's variables hold in place of a model's key, and of a secret in a replay.
const (
	ModelStandIn  = "sharness-llm-door-stand-in"
	ReplayStandIn = "replayed_session_stand_in"
)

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
	ProviderTools []string    `json:"provider_tools,omitzero"`
	Arguments     []Arguments `json:"arguments,omitzero"`
	Tokens        *Count      `json:"tokens,omitzero"`
	Calls         *Count      `json:"calls,omitzero"`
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
	Tool  string `json:"tool"`
	Where Where  `json:"where"`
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

// ParseBaseURL returns the site of an API's base URL. The error never quotes the
// URL, which may have a password.
func ParseBaseURL(text string) (Site, error) {
	if u, err := url.Parse(text); err == nil && u.User == nil && !strings.ContainsAny(text, "?#* ") && (u.Scheme == "http" || u.Scheme == "https") {
		if site, err := ParseSite(u.Scheme + "://" + u.Host); err == nil {
			return site, nil
		}
	}
	return Site{}, errors.New("a base URL is http:// or https://, a host and perhaps a path, with no user name or query")
}

// checkModelName takes a model's name, a tool's, or a hash.
func checkModelName(name string) error {
	if name != "*" && (len(name) > 256 || !consistsOf(strings.TrimSuffix(name, "*"), "._-:/@[]+")) {
		return errors.New(`must be a name, which may end in "*"`)
	}
	return nil
}

// models checks a sentence's model: names, with commas between them.
func (c *checker) models(at, names string) {
	if names == "" {
		return
	}
	for name := range strings.SplitSeq(names, ",") {
		c.add(at, checkModelName(name))
	}
}

func (m *Model) check(c *checker, at string) {
	if m == nil {
		return
	}
	each(c, at+"/names", m.Names, checkModelName)
	each(c, at+"/tools", m.Tools, checkModelName)
	each(c, at+"/provider_tools", m.ProviderTools, checkProviderTool)
	c.limit(at+"/stall_seconds", &m.StallSeconds)
	c.require(m.Tokens == nil || m.Tokens.Max >= 0 && m.Tokens.Seconds >= 0, at+"/tokens", "must not be negative")
	c.require(m.Calls == nil || m.Calls.Max >= 0 && m.Calls.Seconds >= 0, at+"/calls", "must not be negative")
	for i, u := range m.Upstreams {
		at := index(at+"/upstreams", i)
		oneOf(c, at+"/api", u.API, Anthropic, OpenAI)
		if u.URL != "" {
			_, err := ParseBaseURL(u.URL)
			c.add(at+"/url", err)
		}
		if u.Secret != "" {
			c.add(at+"/secret", CheckSecretName(u.Secret))
		}
	}
	for i, a := range m.Arguments {
		at := index(at+"/arguments", i)
		c.require(a.Tool == "*" || consistsOf(a.Tool, "._-"), at+"/tool", `must be a tool's name, or "*"`)
		c.require(a.Where.Secret == "", at+"/where/secret", "has no meaning for a tool's arguments")
		a.Where.check(c, at+"/where")
	}
	for i, t := range m.Script {
		c.require(t.Text != "" || t.Tool != "", index(at+"/script", i), "needs text or a tool")
		c.require(t.Arguments == nil || t.Tool != "" && t.Arguments.Kind() == '{', index(at+"/script", i)+"/arguments", "must be an object, beside a tool")
	}
	if q := m.Quarantine; q != nil {
		each(c, at+"/quarantine/names", q.Names, checkModelName)
		c.require(q.Schema.Kind() == '{', at+"/quarantine/schema", "must be a JSON Schema object")
	}
}
