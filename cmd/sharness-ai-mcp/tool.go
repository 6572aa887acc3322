package main

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sharness-ai/sharness-go/packages/door/contract"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	placeholder = "{path}"
	// maxName leaves room, within the 64 characters that model APIs take, for a client's prefix.
	maxName = 40
)

// tool is one route of one door.
type tool struct {
	door  *door
	route *contract.Route
	// limit is the most bytes of an answer that a result holds.
	limit   int
	hasPath bool
	// direct says that the route takes only a JSON object, so the arguments are the body.
	direct bool
}

func newTool(d *door, route *contract.Route, limit int) *tool {
	t := &tool{door: d, route: route, limit: limit, hasPath: strings.Contains(route.Path, placeholder)}
	if !t.hasPath && len(route.Query) == 0 && route.Body != nil {
		var schema struct {
			Type string `json:"type"`
		}
		t.direct = json.Unmarshal(route.Body.Schema, &schema) == nil && schema.Type == "object"
	}
	return t
}

func (t *tool) describe(name string) *mcp.Tool {
	description := fmt.Sprintf("%s (%s %s on the %s door)", t.route.Summary, t.route.Method, t.route.Path, t.door.name)
	if t.door.mode == policy.Twin {
		description += " The door's target is a twin: a simulation, with no effect on the host."
	}
	return &mcp.Tool{
		Name: name, Description: strings.TrimSpace(description), InputSchema: t.schema(),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.route.Method == http.MethodGet},
	}
}

// schema returns the JSON Schema of the tool's arguments.
func (t *tool) schema() jsontext.Value {
	if t.direct {
		return t.route.Body.Schema
	}
	properties := map[string]jsontext.Value{}
	var required []string
	if t.hasPath {
		properties["path"] = stringSchema("What stands for {path} in " + t.route.Path + ": plain text, not percent-encoded, with no leading slash.")
		required = append(required, "path")
	}
	if len(t.route.Query) > 0 {
		parameters := map[string]jsontext.Value{}
		for _, name := range t.route.Query {
			parameters[name] = stringSchema("")
		}
		properties["query"] = objectSchema(parameters, nil)
	}
	if body := t.route.Body; body != nil && body.Schema != nil {
		properties["body"] = body.Schema
		required = append(required, "body")
	} else if body != nil {
		properties["body"] = stringSchema("The body, as text.")
		properties["body_base64"] = stringSchema("The body in base64, in place of body, for bytes that are not text.")
	}
	return objectSchema(properties, required)
}

func stringSchema(description string) jsontext.Value {
	return encode(struct {
		Type        string `json:"type"`
		Description string `json:"description,omitzero"`
	}{"string", description})
}

func objectSchema(properties map[string]jsontext.Value, required []string) jsontext.Value {
	return encode(struct {
		Type       string                    `json:"type"`
		Properties map[string]jsontext.Value `json:"properties"`
		Required   []string                  `json:"required,omitzero"`
		Others     bool                      `json:"additionalProperties"`
	}{Type: "object", Properties: properties, Required: required})
}

// encode is for values made of text and of JSON that has been read, which always encode.
func encode[T any](value T) jsontext.Value {
	text, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return text
}

// names holds the tool names that are taken.
type names map[string]bool

var unfitForName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// choose returns "fs_read" for the fs door's read, with a number if that is taken.
func (taken names) choose(door string, op policy.Op) string {
	base := unfitForName.ReplaceAllString(door+"_"+string(op), "_")
	base = base[:min(len(base), maxName)]
	name := base
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	taken[name] = true
	return name
}
