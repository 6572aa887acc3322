package api

import (
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/tree"
)

// Reach is a way in which a request has the provider connect to other hosts. With
// neither a URL nor a domain, there is no telling which.
type Reach struct {
	// Tool is the tool that connects. It is empty for an input.
	Tool string
	URL  string
	// Domain stands for its subdomains too.
	Domain string
	// Read says that the provider only sends GET.
	Read bool
	// liveSearch is set for a live search, which can be turned to the provider's index.
	liveSearch *tree.Node
}

// offlineTools are the types of the tools that run at the provider and connect to no host of the
// request's choosing. Anthropic's search reads an index, and its containers have no network.
var offlineTools = []string{
	"advisor_20260301", "code_execution_20250522", "code_execution_20250825", "code_execution_20260120", "code_execution_20260521",
	"web_search_20250305", "web_search_20260209", "web_search_20260318", "mcp_toolset",
	"file_search", "image_generation", "programmatic_tool_calling",
	"tool_search", "tool_search_tool_bm25", "tool_search_tool_bm25_20251119", "tool_search_tool_regex", "tool_search_tool_regex_20251119",
}

// Reaches returns all that the provider would fetch or connect to for the request.
func (r *Request) Reaches() (all []Reach) {
	for _, t := range r.Tools() {
		all = append(all, t.reaches...)
	}
	searchesUnasked := func(model string) bool {
		return strings.Contains(model, "-search-") || strings.Contains(model, ":online")
	}
	if slices.ContainsFunc(r.Models(), searchesUnasked) {
		all = append(all, Reach{Tool: "web_search_options"})
	}
	for _, f := range r.urls {
		all = append(all, Reach{URL: string(f.node.Bytes()), Read: f.read})
	}
	return all
}

// reachesOf reads the definition of a tool that the provider defines. The URLs in it are found with all others.
func reachesOf(name string, n *tree.Node) []Reach {
	anywhere := []Reach{{Tool: name}}
	within := func(list *tree.Node, read bool) (all []Reach) {
		for _, domain := range list.Children() {
			all = append(all, Reach{Tool: name, Domain: string(domain.Bytes()), Read: read})
		}
		if all == nil || list.Kind() != '[' {
			return anywhere
		}
		return all
	}
	container := func(c *tree.Node, fresh string) []Reach {
		switch network := c.Get("network_policy"); {
		case c.Text("type") != fresh: // one that was made elsewhere has its own network policy
		case network == nil, network.Text("type") == "disabled":
			return nil
		case network.Text("type") == "allowlist":
			return within(network.Get("allowed_domains"), false)
		}
		return anywhere
	}
	switch kind := n.Text("type"); kind {
	case "web_fetch_20250910", "web_fetch_20260209", "web_fetch_20260309", "web_fetch_20260318":
		return within(n.Get("allowed_domains"), true)
	case "web_search", "web_search_2025_08_26":
		if domains := n.Get("filters").Get("allowed_domains"); n.Get("external_web_access").Kind() == 'f' {
			return nil
		} else if domains.Children() != nil {
			return within(domains, true)
		}
		return []Reach{{Tool: name, liveSearch: n}}
	case "mcp":
		if n.Text("server_url") != "" && n.Get("connector_id") == nil && n.Get("tunnel_id") == nil {
			return nil
		}
	case "code_interpreter":
		return container(n.Get("container"), "auto")
	case "shell":
		if n.Get("environment") == nil { // the app runs it
			return nil
		}
		return container(n.Get("environment"), "container_auto")
	default:
		if slices.Contains(offlineTools, kind) {
			return nil
		}
	}
	return anywhere
}

// reachesOfKey reads a key of the request that turns tools on.
func reachesOfKey(n *tree.Node) []Reach {
	unaddressed := func(server *tree.Node) bool { return server.Text("type") != "url" || server.Text("url") == "" }
	if n.Key == "multi_agent" || n.Key == "mcp_servers" && !slices.ContainsFunc(n.Children(), unaddressed) {
		return nil
	}
	return []Reach{{Tool: n.Key}}
}

// TakeOffline has a live search read only the provider's index, and reports whether
// the reach is such a search. Codex offers one with every call of some models.
func (r *Request) TakeOffline(reach Reach) bool {
	const key = "external_web_access"
	members := reach.liveSearch.Children()
	if i := slices.IndexFunc(members, func(n *tree.Node) bool { return n.Key == key }); i >= 0 {
		r.edits = append(r.edits, members[i].Replace([]byte("false")))
	} else if members != nil {
		r.edits = append(r.edits, reach.liveSearch.Prepend(`"`+key+`":false`))
	}
	return members != nil
}
