// Package api knows the three wire formats: what a request asks for, what a reply
// says and costs, and the shape of an error. It decides nothing.
package api

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/tree"
	"github.com/sharness-ai/sharness-go/packages/policy"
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
func (f Format) API() policy.API {
	if f == Messages {
		return policy.Anthropic
	}
	return policy.OpenAI
}

// Request is the body of a call of a model.
type Request struct {
	Model  string
	Stream bool
	// Background asks for an answer, and its cost, to be fetched later.
	Background bool
	// MaxOutput is the most tokens that the answer can have, or 0 if that is not stated.
	MaxOutput int64
	body      []byte
	root      *tree.Node
}

// ParseRequest reads a body in any of the formats.
func ParseRequest(body []byte) (*Request, error) {
	root, err := tree.Parse(body)
	if err != nil || root.Kind() != '{' {
		return nil, errors.New("the body is not one well-formed JSON object, without repeated keys")
	}
	// A server written in Go takes "Model" for "model".
	for _, member := range root.Children() {
		for _, key := range []string{"model", "tools", "functions", "mcp_servers", "messages", "input", "system", "instructions", "background"} {
			if member.Key != key && strings.EqualFold(member.Key, key) {
				return nil, errors.New("the body has " + key + " in another letter case")
			}
		}
	}
	r := &Request{Model: root.Text("model"), Stream: root.Is("stream"), Background: root.Is("background"), body: body, root: root}
	if r.Model == "" || len(r.Model) > 256 {
		return nil, errors.New("the body needs a model, of at most 256 bytes")
	}
	r.MaxOutput = max(root.Count("max_tokens"), root.Count("max_output_tokens"), root.Count("max_completion_tokens")) * min(max(root.Count("n"), 1), 1024)
	return r, nil
}

// Tool is a tool that a request offers.
type Tool struct {
	Name       string
	Definition []byte
}

// Tools returns every tool that is offered, wherever the format allows one. One
// that runs at the provider is named by its type, or by the key that turns it on.
func (r *Request) Tools() (tools []Tool) {
	var add func(list *tree.Node)
	add = func(list *tree.Node) {
		for _, t := range list.Children() {
			if t.Text("type") == "namespace" {
				add(t.Get("tools"))
				continue
			}
			name := cmp.Or(t.Get("function").Text("name"), t.Get("custom").Text("name"), t.Text("name"), t.Text("type"))
			tools = append(tools, Tool{name, t.Raw()})
		}
	}
	add(r.root.Get("tools"))
	add(r.root.Get("functions"))
	for _, item := range r.items() {
		add(item.Get("tools"))
	}
	for _, key := range []string{"mcp_servers", "web_search_options", "prompt"} { // a stored prompt may bring tools
		if n := r.root.Get(key); n != nil && (n.Kind() != '[' || n.Children() != nil) {
			tools = append(tools, Tool{key, n.Raw()})
		}
	}
	return tools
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
	kind := item.Text("type")
	return item.Text("role") == "assistant" || strings.HasSuffix(kind, "_call") || slices.Contains([]string{"reasoning", "compaction"}, kind)
}
