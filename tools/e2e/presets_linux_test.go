package e2e

import (
	"testing"
)

func TestPresetsPassOnlyTheirOwnKeys(t *testing.T) {
	w := world(t).With("FORGE_TOKEN=" + canary)
	for agent, preset := range map[string]struct{ site, key string }{
		"claude":   {"api.anthropic.com", "ANTHROPIC_API_KEY"},
		"codex":    {"api.openai.com", "CODEX_API_KEY"},
		"gemini":   {"generativelanguage.googleapis.com", "GEMINI_API_KEY"},
		"opencode": {"opencode.ai", "OPENCODE_API_KEY"},
		"aider":    {"openrouter.ai", "OPENROUTER_API_KEY"},
	} {
		w := w.With(preset.key + "=its-key")
		w.Contain("env", "--agent", agent).OK().Prints(preset.key + "=").Says(preset.site).Omits(canary)
		w.Contain("env", "--agent", "other").OK().Says("no sites").Omits(preset.key)
	}
}
