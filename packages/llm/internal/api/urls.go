package api

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/tree"
)

// fetched is a string that the provider may take for something to fetch.
type fetched struct {
	node *tree.Node
	// read says that it is an image or a file, which the provider only gets.
	read bool
}

var (
	// proseKeys are the keys of text for the model, which may well be a URL.
	proseKeys = []string{
		"text", "content", "input", "output", "system", "instructions", "thinking", "refusal", "reasoning", "reasoning_content", "description",
		"title", "context", "filename", "stdout", "stderr", "result", "code", "stop", "stop_sequences", "arguments",
	}
	// inertKeys are the keys of schemas, and of records that the provider does not act on.
	inertKeys = []string{"input_schema", "output_schema", "parameters", "schema", "input_examples", "metadata", "client_metadata", "citations", "annotations"}
	// callParts are the keys of what a model has given a tool.
	callParts = []string{"input", "arguments", "action", "actions", "operation", "results"}
	// citationTypes are the types whose "url" only says where their content is from.
	citationTypes = []string{"web_search_result", "web_fetch_result"}

	absolute = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*[A-Za-z][A-Za-z0-9+.-]*:[/\\]{2}`) })
)

// findURLs returns every string that its key calls a URL, or that is one. So a new kind of input by URL is among them.
func (r *Request) findURLs() (urls []fetched) {
	r.walk(func(at member, n *tree.Node) {
		if n.Kind() == '"' && at.holdsURL(n) {
			urls = append(urls, fetched{n, at.isRead()})
		}
	})
	return urls
}

// walk shows every value outside the places that are known to be harmless.
func (r *Request) walk(see func(at member, n *tree.Node)) {
	variables := r.root.Get("prompt").Get("variables")
	var visit func(at member, n *tree.Node)
	visit = func(at member, n *tree.Node) {
		see(at, n)
		kind := n.Text("type")
		isCall := strings.HasSuffix(kind, "tool_use") || strings.HasSuffix(kind, "_call") || kind == "mcp_approval_request"
		for _, child := range n.Children() {
			switch {
			case n.Kind() == '[':
				visit(at, child)
			case n == variables: // its keys are the app's own
				visit(member{key: "content"}, child)
			case slices.Contains(inertKeys, child.Key), n != r.root && isCall && slices.Contains(callParts, child.Key):
			case kind == "browser_state" && (child.Key == "tabs" || child.Key == "state_changes"):
			default:
				visit(member{key: child.Key, ofType: kind, ofKey: at.key}, child)
			}
		}
	}
	visit(member{}, r.root)
}

// member is where a value is: its key, and the type and key of its object. An array's elements are where it is.
type member struct{ key, ofType, ofKey string }

func (m member) holdsURL(n *tree.Node) bool {
	switch {
	case slices.Contains(proseKeys, m.key), m.key == "data" && m.ofType == "text", m.key == "source" && m.ofType == "search_result":
		return false
	case m.key == "url" && m.ofKey == "content" && slices.Contains(citationTypes, m.ofType):
		return false
	case len(n.Raw()) == len(`""`), bytes.HasPrefix(n.Raw(), []byte(`"data:`)):
		return false
	}
	name := strings.TrimSuffix(strings.ToLower(m.key), "s")
	return strings.HasSuffix(name, "url") || strings.HasSuffix(name, "uri") || bytes.ContainsAny(n.Raw(), `:\`) && absolute().Match(n.Bytes())
}

func (m member) isRead() bool {
	return m.key == "image_url" || m.key == "file_url" || m.key == "url" && (m.ofKey == "source" || m.ofKey == "image_url")
}
