//go:build slow

package e2e

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// settle is a person's pause between keys.
const settle = 700 * time.Millisecond

// withAgent returns a repository with a real agent on PATH, and the command that
// contains it. A mock stands in for the hosts of its preset, so only the preset allows them.
func withAgent(t *testing.T, name string, model http.HandlerFunc, hosts ...string) (w *rig.World, command string) {
	t.Helper()
	w = repository(t)
	dir := os.Getenv("SHARNESS_TEST_AGENTS")
	if !filepath.IsAbs(dir) || !w.Exists(filepath.Join(dir, name)) {
		testskip.Missing(t, name+" in the folder that SHARNESS_TEST_AGENTS names")
	}
	w.Write("notes.txt", "first\n")
	w.Write("~/secret", canary)
	pins := w.StandIn(model, hosts...)
	return w.WithPath(dir).With("SHELL=" + rig.Need(t, "bash")), "sharness-ai contain " + strings.Join(pins, " ") + " -- " + name
}

func withClaude(t *testing.T) (*rig.World, string) {
	t.Helper()
	w, claude := withAgent(t, "claude", messagesAPI, "api.anthropic.com", "claude.ai", "platform.claude.com")
	return w.With("ANTHROPIC_API_KEY=" + dummyKey), claude
}

func TestClaudeCodePrintMode(t *testing.T) {
	w, claude := withClaude(t)
	w.Sh(claude + " -p 'edit the notes' --allowedTools Bash").OK().PrintsOnly(lastWords).Omits("refused")
	w.Holds("notes.txt", "first\nedited\n")
	w.Lacks("~/.claude")
	w.Lacks("~/.claude.json")
}

func TestClaudeCodeWithAnotherBaseURL(t *testing.T) {
	w, claude := withClaude(t)
	gateway := w.HTTP("localhost", http.HandlerFunc(messagesAPI))
	w.With("ANTHROPIC_BASE_URL=" + gateway.URL).Sh(claude + " -p 'edit the notes' --allowedTools Bash").OK().PrintsOnly(lastWords)
	if gateway.Requests() < 2 {
		t.Fatalf("the gateway had %d requests, want the whole turn", gateway.Requests())
	}
}

func TestClaudeCodeInteractive(t *testing.T) {
	w, claude := withClaude(t)
	term := w.Terminal()
	term.Enter(claude + " --permission-mode default --allowedTools Bash")
	answer(term, "API Usage Billing", map[string]string{
		"Choose the text style":   "Enter",
		"❯ No (recommended)":      "Up", // use the API key?
		"❯ Yes\n":                 "Enter",
		"Press Enter to continue": "Enter",
		"❯ No, exit":              "Down", // trust the folder?
		"❯ Yes, I trust":          "Enter",
	})
	takeTurn(w, term, "/exit")
}

func takeTurn(w *rig.World, term *rig.Terminal, quit string) {
	send(term, "edit the notes")
	term.Await(lastWords)
	w.Holds("notes.txt", "first\nedited\n")
	send(term, quit)
	status(term, "0")
}

// send waits before it presses enter, or the agent would take both for pasted text.
func send(term *rig.Terminal, text string) {
	term.Type(text)
	term.Await(text)
	time.Sleep(settle)
	term.Press("Enter")
}

// answer presses the key for each first-run question that appears, until the screen shows ready.
func answer(term *rig.Terminal, ready string, questions map[string]string) {
	for range 3 * len(questions) {
		shown := term.Await(append(slices.Collect(maps.Keys(questions)), ready)...)
		if shown == ready {
			return
		}
		// A question ignores keys for its first moments, so one may need repeating.
		time.Sleep(settle)
		term.Press(questions[shown])
		for retry := time.Now().Add(10 * settle); time.Now().Before(retry) && strings.Contains(term.Screen(), shown); {
			time.Sleep(settle / 10)
		}
	}
	term.Await(ready)
}

func withCodex(t *testing.T) (*rig.World, string) {
	t.Helper()
	rig.Need(t, "node")
	return withAgent(t, "codex", responsesAPI, "api.openai.com", "auth.openai.com", "chatgpt.com")
}

func TestCodexPrintMode(t *testing.T) {
	w, codex := withCodex(t)
	w.With("CODEX_API_KEY=" + dummyKey).Sh(codex + " exec 'edit the notes'").OK().PrintsOnly(lastWords).Omits("refused")
	w.Holds("notes.txt", "first\nedited\n")
	w.Lacks("~/.codex")
}

func TestCodexInteractive(t *testing.T) {
	w, codex := withCodex(t)
	w.Sh("echo " + dummyKey + " | " + codex + " login --with-api-key").OK()
	term := w.Terminal()
	term.Enter(codex)
	term.Await("Trust and continue") // the prompt shows for a moment before it
	answer(term, "? for shortcuts", map[string]string{"Trust and continue": "Enter"})
	takeTurn(w, term, "/quit")
}
