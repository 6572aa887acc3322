package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// arguments are those of a tool that is not direct.
type arguments struct {
	Path       string            `json:"path"`
	Query      map[string]string `json:"query"`
	Body       jsontext.Value    `json:"body"`
	BodyBase64 *string           `json:"body_base64"`
}

// call makes the request. Every failure is a result, so that the model reads it.
// When the client cancels, ctx ends and the door's connection is closed.
func (t *tool) call(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	target, body, err := t.request(r.Params.Arguments)
	if err != nil {
		return failure("the arguments are wrong: " + err.Error()), nil
	}
	resp, err := t.door.client.Do(ctx, t.route.Method, target, bytes.NewReader(body))
	if err != nil {
		return failure(fmt.Sprintf("the %s door did not answer: %v", t.door.name, err)), nil
	}
	defer resp.Body.Close()
	return resultOf(resp, t.limit), nil
}

// request leaves the route's schema, query names and sizes for the door to check.
func (t *tool) request(given []byte) (target string, body []byte, err error) {
	if len(given) == 0 || string(given) == "null" {
		given = []byte("{}")
	}
	if t.direct {
		return t.route.Path, given, nil
	}
	var args arguments
	if err := json.Unmarshal(given, &args, json.RejectUnknownMembers(true)); err != nil {
		return "", nil, fmt.Errorf("they must fit %s", t.schema())
	}
	if target, err = t.target(args); err != nil {
		return "", nil, err
	}
	body, err = t.body(args)
	return target, body, err
}

func (t *tool) target(args arguments) (string, error) {
	if t.hasPath && args.Path == "" {
		return "", errors.New("path is missing")
	} else if !t.hasPath && args.Path != "" {
		return "", errors.New("this tool takes no path")
	}
	target := url.URL{Path: strings.Replace(t.route.Path, placeholder, args.Path, 1)}
	// A client may allow one tool and not another, so a path must not turn one into the other.
	if route, _, _ := t.door.contract.Match(t.route.Method, target.Path); route != t.route {
		return "", errors.New("with this path the request would be another tool's")
	}
	query := url.Values{}
	for name, value := range args.Query {
		query.Set(name, value)
	}
	target.RawQuery = query.Encode()
	return target.RequestURI(), nil
}

func (t *tool) body(args arguments) ([]byte, error) {
	hasText, hasBase64 := args.Body != nil, args.BodyBase64 != nil
	switch body := t.route.Body; {
	case body == nil && (hasText || hasBase64):
		return nil, errors.New("this tool takes no body")
	case body == nil:
		return nil, nil
	case body.Schema != nil && (!hasText || hasBase64):
		return nil, errors.New("give body, as JSON")
	case body.Schema != nil:
		return args.Body, nil
	case hasText == hasBase64:
		// A forgotten body must not empty a file.
		return nil, errors.New(`give either body or body_base64; an empty body is ""`)
	case hasBase64:
		raw, err := base64.StdEncoding.DecodeString(*args.BodyBase64)
		if err != nil {
			return nil, fmt.Errorf("body_base64: %w", err)
		}
		return raw, nil
	}
	var text string
	if args.Body.Kind() != '"' || json.Unmarshal(args.Body, &text) != nil {
		return nil, errors.New("body must be a string")
	}
	return []byte(text), nil
}
