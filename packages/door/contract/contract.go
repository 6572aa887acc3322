// Package contract reads a node's ACCEPTS.json, and holds requests to it.
package contract

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/internal/schema"
	"github.com/sharness-ai/sharness-go/packages/door/text"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const placeholder = "{path}"

// Contract is the content of an ACCEPTS.json. Other top-level keys may describe
// the node further; they count in its hash and are not read.
type Contract struct {
	PBP int `json:"pbp"`
	// Vocabulary is the door's name, such as "sharness.echo".
	Vocabulary string `json:"vocabulary"`
	// Ops are the operations that a row may name, besides "*".
	Ops []policy.Op `json:"ops,omitzero"`
	// Faces are the plain faces that the door serves.
	Faces []policy.Face `json:"faces,omitzero"`
	// Routes are those beyond GET /v0/hello, /v0/accepts, /v0/policy and /v0/log.
	Routes []Route `json:"routes"`
}

// Route is one request that a node accepts.
type Route struct {
	// Op names the route's handler, and the request in the audit log.
	Op     policy.Op `json:"op"`
	Method string    `json:"method"`
	// Path may hold "{path}" once, which matches any text that is not empty.
	Path    string `json:"path"`
	Summary string `json:"summary,omitzero"`
	// NoTool marks a route for programs, which an agent is not offered as a tool.
	NoTool bool `json:"no_tool,omitzero"`
	// Query lists the parameters that may be given, once each.
	Query []string `json:"query,omitzero"`
	// Body is nil for a route that takes none.
	Body *Body `json:"body,omitzero"`
}

// Body is a route's body: JSON if it has a schema, and otherwise raw bytes.
type Body struct {
	MaxBytes int64          `json:"max_bytes"`
	Schema   jsontext.Value `json:"schema,omitzero"`
	compiled func() (*schema.Schema, error)
}

// Parse reads an ACCEPTS.json.
func Parse(accepts []byte) (*Contract, error) {
	var c Contract
	if err := json.Unmarshal(accepts, &c); err != nil {
		return nil, fmt.Errorf("ACCEPTS.json: %w", err)
	}
	if c.PBP != policy.Version || c.Vocabulary == "" {
		return nil, fmt.Errorf(`ACCEPTS.json needs "pbp": %d and a vocabulary`, policy.Version)
	}
	for i, r := range c.Routes {
		if r.Op == "" || r.Method == "" || !strings.HasPrefix(r.Path, "/") || r.Body != nil && r.Body.MaxBytes <= 0 {
			return nil, fmt.Errorf("ACCEPTS.json: route %d needs an op, a method, a path and, with a body, max_bytes", i)
		}
		if body := r.Body; body != nil && body.Schema != nil {
			body.compiled = sync.OnceValues(func() (*schema.Schema, error) { return schema.Compile(body.Schema) })
		}
	}
	return &c, nil
}

// Match returns the first route for a method and a decoded URL path, and the text
// that stands for its placeholder. The path is never cleaned.
func (c *Contract) Match(method, urlPath string) (route *Route, path string, ok bool) {
	for i := range c.Routes {
		r := &c.Routes[i]
		if r.Method != method {
			continue
		}
		before, after, open := strings.Cut(r.Path, placeholder)
		rest, ok := strings.CutPrefix(urlPath, before)
		if path, ends := strings.CutSuffix(rest, after); ok && ends && open == (path != "") {
			return r, path, true
		}
	}
	return nil, "", false
}

// ParseQuery reads a query string. The error is a [wire.Verdict].
func (r *Route) ParseQuery(raw string) (url.Values, error) {
	if raw == "" {
		return nil, nil
	}
	query, err := url.ParseQuery(raw)
	if err != nil {
		return nil, wire.Reject(http.StatusBadRequest, "the query is malformed")
	}
	for name, values := range query {
		if !slices.Contains(r.Query, name) || len(values) > 1 {
			return nil, wire.Reject(http.StatusBadRequest, "the query parameter %q is unknown or repeated", text.Clip(name, 80))
		}
	}
	return query, nil
}

// Check holds a JSON body to its schema. A fault in the body is a [wire.Verdict].
func (b *Body) Check(body []byte) error {
	values, err := schema.Split(body)
	if err != nil || len(values) != 1 {
		return malformed("the body is not one well-formed JSON value", err)
	}
	compiled, err := b.compiled()
	if err != nil {
		return fmt.Errorf("ACCEPTS.json: %w", err)
	}
	if err := compiled.Check(body); err != nil {
		return malformed("the body does not fit the route's schema", err)
	}
	return nil
}

func malformed(reason string, cause error) error {
	v := wire.Verdict{Status: http.StatusBadRequest, Reason: reason}
	if cause != nil {
		v.Detail = cause.Error()
	}
	return v
}
