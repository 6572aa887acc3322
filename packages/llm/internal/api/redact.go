package api

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/redact"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/tree"
)

// providerItems are the items that the provider writes, beside the model's. They have stand-ins already.
var providerItems = []string{"mcp_approval_request", "mcp_list_tools", "program_output", "multi_agent_call_output"}

// redaction is the edits of one request. After an error it makes no more.
type redaction struct {
	*redact.Redactor
	// fetched are the URLs that have been held to the sites. A stand-in could change their host.
	fetched map[*tree.Node]bool
	edits   []tree.Edit
	err     error
}

// Redacted returns the body to send, with stand-ins for the secrets in the
// conversation. Only the strings that had one change.
func (r *Request) Redacted(with *redact.Redactor) ([]byte, error) {
	d := redaction{Redactor: with, fetched: map[*tree.Node]bool{}, edits: r.edits}
	for _, f := range r.urls {
		d.fetched[f.node] = true
	}
	variables := r.root.Get("prompt").Get("variables").Children() // one by one, since the app may call one "id"
	for _, n := range append([]*tree.Node{r.root.Get("system"), r.root.Get("instructions")}, variables...) {
		d.told(n)
	}
	hosted := map[string]bool{} // the calls whose output the provider has written too
	for _, item := range r.items() {
		if runsAtProvider(item) && item.Text("call_id") != "" {
			hosted[item.Text("call_id")] = true
		}
		if !byModel(item) && !slices.Contains(providerItems, item.Text("type")) && (item.Text("type") != "shell_call_output" || !hosted[item.Text("call_id")]) {
			d.told(item)
			continue
		}
		for _, n := range forApp(item) {
			d.replace(n, d.written(n))
		}
	}
	d.told(r.root.Get("prediction"))
	return tree.Apply(r.body, d.edits), d.err
}

func (d *redaction) replace(n *tree.Node, raw []byte) {
	if !bytes.Equal(raw, n.Raw()) {
		d.edits = append(d.edits, n.Replace(raw))
	}
}

func (d *redaction) told(n *tree.Node) {
	for _, child := range n.Children() {
		if !isFixed(n, child) && !d.fetched[child] {
			d.told(child)
		}
	}
	if n.Kind() == '"' {
		d.replace(n, requote(n.Raw(), n.Bytes(), d.text))
	}
}

func (d *redaction) written(n *tree.Node) []byte {
	if n.Key == "arguments" && jsontext.Value(n.Bytes()).IsValid() {
		return requote(n.Raw(), n.Bytes(), d.literals)
	}
	return d.literals(n.Raw())
}

func (d *redaction) text(text []byte) []byte {
	if d.err != nil {
		return text
	}
	clean, err := d.Redact(text)
	d.err = cmp.Or(d.err, err)
	return clean
}

// literals redacts each string of well-formed JSON, keys too.
func (d *redaction) literals(raw []byte) []byte {
	var edits []tree.Edit
	for end := 0; end < len(raw); end++ {
		if raw[end] != '"' {
			continue
		}
		begin := end
		for end++; raw[end] != '"'; end++ {
			if raw[end] == '\\' {
				end++
			}
		}
		literal := raw[begin : end+1]
		text, _ := jsontext.AppendUnquote(nil, literal) // invalid UTF-8 is replaced
		if clean := requote(literal, text, d.text); !bytes.Equal(clean, literal) {
			edits = append(edits, tree.Edit{Begin: begin, End: end + 1, Text: clean})
		}
	}
	return tree.Apply(raw, edits)
}

// requote returns a literal with its text changed, or as it is written if nothing changes.
func requote(literal, text []byte, change func([]byte) []byte) []byte {
	if clean := change(text); !bytes.Equal(clean, text) {
		literal, _ = jsontext.AppendQuote(nil, clean) // invalid UTF-8 is replaced
	}
	return literal
}

// isFixed reports whether a member is an identifier, binary data or a name that a row
// has judged. It may look like a key by chance, and would be broken by a change.
func isFixed(parent, n *tree.Node) bool {
	switch n.Key {
	case "data":
		return parent.Text("type") == "base64" || parent.Key == "input_audio"
	case "url", "image_url":
		return bytes.HasPrefix(n.Raw(), []byte(`"data:`))
	case "id", "file_data", "type", "allowed_domains", "external_web_access":
		return true
	}
	return strings.HasSuffix(n.Key, "_id") || strings.HasPrefix(n.Key, "encrypted_")
}
