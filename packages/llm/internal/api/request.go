// Package api knows the three wire formats: what a request asks for, what a reply
// says and costs, and the shape of an error. It decides nothing.
package api

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/tree"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
)

// Format is a wire format.
type Format string

// The formats.
const (
	Messages  Format = "messages"
	Responses Format = "responses"
	Chat      Format = "chat"
)

// API returns the family that the format belongs to.
func (f Format) API() llmrules.API {
	if f == Messages {
		return llmrules.Anthropic
	}
	return llmrules.OpenAI
}

// Request is the body of a call of a model.
type Request struct {
	Model  string
	Stream bool
	// Background asks for an answer, and its cost, to be fetched later.
	Background bool
	body       []byte
	root       *tree.Node
	tools      []Tool
	urls       []fetched
	// edits are those that the rows have made.
	edits []tree.Edit
}

// checkedKeys are the keys, at any depth, on which a row depends.
var checkedKeys = []string{
	"model", "models", "fallbacks", "tools", "functions", "mcp_servers", "web_search_options", "multi_agent",
	"messages", "input", "system", "instructions", "prompt", "prediction", "previous_response_id", "conversation", "thread",
	"background", "stream", "max_tokens", "max_output_tokens", "max_completion_tokens", "n", "compaction", "context_management",
	"plugins", "search_parameters", "enable_search", "data_sources",
	"type", "name", "role", "content", "output", "function", "custom", "tool", "tool_changes", "definition", "enabled", "edits", "previous_message_id",
	"url", "server_url", "connector_id", "tunnel_id", "allowed_domains", "filters", "external_web_access", "container", "environment", "network_policy",
}

// miscased returns a judged key that the request has in another letter case. A server written in Go takes "Model" for "model".
func (r *Request) miscased() (found string) {
	r.walk(func(at member, _ *tree.Node) {
		plain := !strings.ContainsFunc(at.key, func(c rune) bool { return c < '_' || c > 'z' })
		if plain || at.ofKey == "headers" || at.ofKey == "configs" { // the keys of these two are the app's own
			return
		}
		if i := slices.IndexFunc(checkedKeys, func(key string) bool { return strings.EqualFold(at.key, key) }); i >= 0 {
			found = checkedKeys[i]
		}
	})
	return found
}

// ParseRequest reads a body in any of the formats.
func ParseRequest(body []byte) (*Request, error) {
	root, err := tree.ParseRequest(body)
	if errors.Is(err, tree.ErrTooLarge) {
		return nil, err
	} else if err != nil || root.Kind() != '{' {
		return nil, errors.New("the body is not one well-formed JSON object, without repeated keys")
	}
	r := &Request{Model: root.Text("model"), Stream: root.Is("stream"), body: body, root: root}
	r.Background = root.Get("background") != nil && root.Get("background").Kind() != 'f' // a lenient server takes 1 for true
	if key := r.miscased(); key != "" {
		return nil, errors.New("the body has " + key + " in another letter case")
	} else if r.Model == "" || len(r.Model) > 256 {
		return nil, errors.New("the body needs a model, of at most 256 bytes")
	}
	r.tools, r.urls = r.findTools(), r.findURLs()
	return r, nil
}

// Models returns every model that the request could run: its own, those to fall
// back on, and those of its tools. The provider's choice of fallbacks is "default".
func (r *Request) Models() []string {
	models := []string{r.Model}
	for _, list := range []*tree.Node{r.root.Get("fallbacks"), r.root.Get("models")} {
		if list != nil && list.Kind() != '[' {
			models = append(models, string(list.Bytes()))
			continue
		}
		for _, entry := range list.Children() {
			models = append(models, string(cmp.Or(entry.Get("model"), entry).Bytes()))
		}
	}
	for _, t := range r.Tools() {
		if t.model != "" {
			models = append(models, t.model)
		}
	}
	return models
}

// continues reports whether the conversation's earlier turns are stored at the provider.
func (r *Request) continues() bool {
	return cmp.Or(r.root.Get("previous_response_id"), r.root.Get("conversation"), r.root.Get("thread").Get("previous_message_id")) != nil
}

// items returns the conversation.
func (r *Request) items() (items []*tree.Node) {
	for _, n := range []*tree.Node{r.root.Get("messages"), r.root.Get("input")} {
		if n.Kind() == '[' {
			items = append(items, n.Children()...)
		} else if n != nil {
			items = append(items, n)
		}
	}
	return items
}

// byModel reports whether an item of the conversation is one that the model wrote.
func byModel(item *tree.Node) bool {
	if role := item.Text("role"); role != "" {
		return role == "assistant"
	}
	kind := item.Text("type")
	return strings.HasSuffix(kind, "_call") || slices.Contains([]string{"reasoning", "compaction", "program"}, kind)
}
