package llm

import (
	"net/http"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/api"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
)

// endpoint is a path of an API, in a lane.
type endpoint struct {
	lane, method, path string
	format             api.Format
	// free says that the model does not run, so nothing is spent or judged.
	free bool
}

// locate returns a usable format even with an error, for that error's shape.
func locate(method, path string, h http.Header) (endpoint, error) {
	e := endpoint{lane: llmrules.Planner, method: method, format: api.Responses}
	var quarantined bool
	e.path, quarantined = strings.CutPrefix(path, llmrules.Quarantine)
	if quarantined {
		e.lane = llmrules.Quarantine
	}
	if h.Get("Anthropic-Version") != "" || strings.HasPrefix(e.path, "/v1/messages") {
		e.format = api.Messages
	}
	switch method + " " + e.path {
	case "POST /v1/messages":
	case "POST /v1/messages/count_tokens", "GET /v1/models":
		e.free = true
	case "POST /v1/responses", "POST /v1/responses/compact":
		e.format = api.Responses
	case "POST /v1/responses/input_tokens":
		e.format, e.free = api.Responses, true
	case "POST /v1/chat/completions":
		e.format = api.Chat
	default:
		if name, ok := strings.CutPrefix(method+" "+e.path, "GET /v1/models/"); ok && isModelName(name) {
			e.free = true
			break
		}
		return e, wire.Reject(http.StatusNotFound, "the llm door serves only Messages, Responses, Chat Completions and the list of models")
	}
	return e, nil
}

// isModelName reports whether text can be nothing else as the last segment of a path.
func isModelName(text string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:@"
	return strings.Trim(text, ".") != "" && strings.Trim(text, allowed) == ""
}

// forwardedHeaders returns the fields of h that mean the same on the next hop, and carry
// neither credentials nor another method or path.
func forwardedHeaders(h http.Header) http.Header {
	out := make(http.Header, len(h))
	for name, values := range h {
		switch strings.ReplaceAll(strings.ToLower(name), "_", "-") {
		case "connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect", "host", "alt-svc",
			"content-length", "accept-encoding", "sharness-stream",
			"authorization", "proxy-authorization", "x-api-key", "api-key", "cookie", "set-cookie",
			"x-http-method-override", "x-http-method", "x-method-override", "x-original-url", "x-rewrite-url":
		default:
			out[name] = values
		}
	}
	return out
}
