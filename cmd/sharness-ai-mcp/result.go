package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// maxVerdict is the most that is read of an answer that is not a success.
const maxVerdict = 128 << 10

// resultOf turns a door's answer into a result. The first text is the answer, and
// any others are notes about it.
func resultOf(resp *http.Response, limit int) *mcp.CallToolResult {
	if resp.StatusCode >= http.StatusMultipleChoices {
		return refusal(resp, limit)
	}
	if kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")); kind == "application/jsonl" || kind == "application/x-ndjson" {
		return joinLines(resp.Body, limit)
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, int64(limit)+1))
	if err != nil {
		return failure("the door's answer broke off: " + err.Error())
	} else if len(body) == 0 {
		return success(fmt.Sprintf("%d %s, with no body", resp.StatusCode, http.StatusText(resp.StatusCode)))
	}
	kept := clip(body, limit)
	texts := []string{string(kept)}
	if !isText(kept) {
		texts = []string{base64.StdEncoding.EncodeToString(kept), "The answer is not text, so it is given in base64."}
	}
	if len(kept) < len(body) {
		texts = append(texts, fmt.Sprintf("The answer is cut: these are its first %d bytes.", len(kept)))
	}
	return success(texts...)
}

func refusal(resp *http.Response, limit int) *mcp.CallToolResult {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxVerdict)) // the status says enough without it
	var v wire.Verdict
	if json.Unmarshal(body, &v) != nil || v.Reason == "" {
		v = wire.Verdict{Reason: http.StatusText(resp.StatusCode), Detail: strings.ToValidUTF8(string(body), "\uFFFD")}
	}
	outcome := "refused"
	if v.Allowed || resp.StatusCode >= http.StatusInternalServerError {
		outcome = "failed"
	}
	text := fmt.Appendf(nil, "%s (%d): %s", outcome, resp.StatusCode, v.Reason)
	for _, field := range [][2]string{{"row", v.Row}, {"hint", v.Hint}, {"detail", v.Detail}} {
		if field[1] != "" {
			text = fmt.Appendf(text, "\n%s: %s", field[0], field[1])
		}
	}
	return failure(string(clip(text, limit)))
}

func success(texts ...string) *mcp.CallToolResult {
	result := &mcp.CallToolResult{}
	for _, text := range texts {
		result.Content = append(result.Content, &mcp.TextContent{Text: text})
	}
	return result
}

func failure(texts ...string) *mcp.CallToolResult {
	result := success(texts...)
	result.IsError = true
	return result
}

func isText(b []byte) bool { return utf8.Valid(b) && bytes.IndexByte(b, 0) < 0 }

// clip returns at most n bytes, and does not cut a character in two.
func clip(b []byte, n int) []byte {
	if len(b) <= n {
		return b
	}
	for end := n; end >= 0 && end > n-utf8.UTFMax; end-- {
		if utf8.RuneStart(b[end]) {
			return b[:end]
		}
	}
	return b[:n]
}
