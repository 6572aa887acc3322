package api

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/tree"
)

// Tool is a tool that a request offers, or a namespace of them.
type Tool struct {
	// Names has one name, or one for each tool of a namespace.
	Names      []string
	Definition []byte
	// Hosted says that it may run at the provider, where the door sees neither call nor result in time.
	Hosted bool
	// builtIn says that the provider supplies the definition that the model reads.
	builtIn bool
	model   string
	reaches []Reach
	// scripts are the descriptions of the tools that run a script, which calls other tools.
	scripts []*tree.Node
}

var (
	// datedType matches the types of Anthropic's own tools, each of which has one fixed name.
	datedType = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_\d{8}$`) })
	// runByApp are the provider's types that the app carries out, without their dates.
	runByApp = []string{
		"bash", "text_editor", "memory", "computer", "computer_toolset", "browser_toolset",
		"computer_use_preview", "local_shell", "apply_patch",
	}
	// toolKeys turn tools on. A stored prompt may bring some, and the last four are gateways' searches.
	toolKeys = []string{"mcp_servers", "web_search_options", "prompt", "multi_agent", "plugins", "search_parameters", "enable_search", "data_sources"}
)

// Tools returns every tool that is offered, wherever the format allows one. One
// that the provider defines is named by its type, or by the key that turns it on.
func (r *Request) Tools() []Tool { return r.tools }

func (r *Request) findTools() (tools []Tool) {
	definitions := slices.Concat(r.root.Get("tools").Children(), r.root.Get("functions").Children())
	for _, item := range r.items() {
		definitions = append(definitions, item.Get("tools").Children()...)
		for _, block := range item.Get("content").Children() {
			for _, change := range append([]*tree.Node{block}, block.Get("tool_changes").Children()...) {
				if inline := change.Get("tool").Get("definition"); inline != nil {
					definitions = append(definitions, inline)
				}
			}
		}
	}
	for _, n := range definitions {
		t := Tool{Definition: n.Raw()}
		t.read(n)
		tools = append(tools, t)
	}
	for _, key := range toolKeys {
		n := r.root.Get(key)
		if off := n.Kind() == 'f' || key == "multi_agent" && n.Get("enabled").Kind() == 'f'; n != nil && (n.Kind() != '[' || n.Children() != nil) && !off {
			tools = append(tools, Tool{Names: []string{key}, Definition: n.Raw(), Hosted: true, builtIn: true, reaches: reachesOfKey(n)})
		}
	}
	return tools
}

func (t *Tool) read(n *tree.Node) {
	switch kind, members := n.Text("type"), n.Get("tools").Children(); {
	case kind == "namespace" && members != nil:
		for _, member := range members {
			t.read(member)
		}
	case slices.ContainsFunc(n.Children(), func(m *tree.Node) bool { return m.Key != "type" && strings.EqualFold(m.Key, "type") }),
		kind == "" && n.Get("function") == nil && n.Get("name") == nil: // as a gateway takes another provider's tool
		name := cmp.Or(kind, "untyped")
		t.Names, t.builtIn, t.Hosted, t.reaches = append(t.Names, name), true, true, append(t.reaches, Reach{Tool: name})
	case kind == "", kind == "function", kind == "custom":
		// The formats keep the name in different places, and a server may read any of them.
		names := slices.DeleteFunc([]string{n.Get("function").Text("name"), n.Get("custom").Text("name"), n.Text("name")}, func(name string) bool { return name == "" })
		t.Names = append(t.Names, names...)
		if len(names) == 0 {
			t.Names = append(t.Names, kind)
		}
		if kind == "custom" && n.Text("name") == ScriptTool {
			t.scripts = append(t.scripts, n.Get("description"))
		}
	default:
		name, family := kind, datedType().ReplaceAllString(kind, "")
		if family != kind {
			name = cmp.Or(n.Text("name"), kind)
		}
		local := slices.Contains(runByApp, family) || strings.HasPrefix(kind, "tool_search") && slices.Contains(offlineTools, kind) ||
			kind == "shell" && n.Get("environment").Text("type") == "local"
		if !local {
			t.reaches = append(t.reaches, reachesOf(name, n)...)
		}
		t.Names, t.builtIn, t.Hosted, t.model = append(t.Names, name), true, t.Hosted || !local, cmp.Or(n.Text("model"), t.model)
	}
}

// ScriptTool is the tool in which Codex runs JavaScript that calls its other tools.
const ScriptTool = "exec"

// Wraps reports whether t runs scripts that can call the named tool, so that such a
// call is in no reply. Its description declares them, but for those of MCP servers.
func (t Tool) Wraps(name string) bool {
	return slices.ContainsFunc(t.scripts, func(description *tree.Node) bool {
		text := string(description.Bytes())
		return strings.HasPrefix(name, "mcp__") || name != ScriptTool && (strings.Contains(text, "{ "+name+"(") || strings.Contains(text, "__"+name+"("))
	})
}
