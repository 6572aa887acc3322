//go:build slow

package e2e

import (
	"path/filepath"
	"testing"
)

const addMCP = " mcp add sharness -- sharness-ai-mcp"

func TestMCPInClaudeCode(t *testing.T) {
	w, claude := withClaude(t)
	w = w.WithPath(filepath.Dir(installMCP(t, w)))
	w.Sh(claude + addMCP).OK()
	w.Sh(claude+" mcp list").OK().Prints("sharness-ai-mcp", "Connected")
}

func TestMCPInCodex(t *testing.T) {
	w, codex := withCodex(t)
	w = w.WithPath(filepath.Dir(installMCP(t, w))).With("CODEX_API_KEY=" + dummyKey)
	// Codex does not start without a server that is required.
	const required = " exec -c mcp_servers.sharness.required=true "
	w.Sh(codex + addMCP).OK()
	w.Sh(codex + required + "'edit the notes'").OK().PrintsOnly(lastWords)
	w.Sh(codex + required + `-c 'mcp_servers.sharness.args=["--session","/absent"]' 'edit the notes'`).Fails().Says("sharness")
}
