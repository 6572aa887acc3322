//go:build slow

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// sdkScript calls each format whole and streamed, and then with a model that is not listed.
const sdkScript = `
const { Anthropic } = require("@anthropic-ai/sdk");
const { OpenAI } = require("openai");

/** @type {(model: string) => Record<string, () => Promise<unknown>>} */
const calls = (model) => {
  const anthropic = new Anthropic(), openai = new OpenAI();
  const messages = [{ role: "user", content: "hello" }];
  return {
    messages: async () => (await anthropic.messages.create({ model, messages, max_tokens: 9 })).content[0].text,
    messagesStream: () => anthropic.messages.stream({ model, messages, max_tokens: 9 }).finalText(),
    responses: async () => (await openai.responses.create({ model, input: "hello" })).output_text,
    responsesStream: async () => (await openai.responses.stream({ model, input: "hello" }).finalResponse()).output[0].content[0].text,
    chat: async () => (await openai.chat.completions.create({ model, messages })).choices[0].message.content,
    chatStream: () => openai.chat.completions.stream({ model, messages }).finalContent(),
  };
};

(async () => {
  for (const model of process.argv.slice(2)) {
    for (const [name, call] of Object.entries(calls(model))) {
      console.log(name, await call().catch((/** @type {Error} */ e) => e.constructor.name + " " + e.message.includes("models /")));
    }
  }
})();
`

func withSDKs(t *testing.T) (*rig.World, []string) {
	t.Helper()
	rig.NeedOffline(t)
	rig.Need(t, "node")
	w, modules := world(t), filepath.Dir(os.Getenv("SHARNESS_TEST_AGENTS"))
	if !filepath.IsAbs(modules) || !w.Exists(modules+"/openai") || !w.Exists(modules+"/@anthropic-ai/sdk") {
		rig.Missing(t, "the Anthropic and OpenAI SDKs beside the agents")
	}
	w.Write("sdk.cjs", sdkScript)
	return w, []string{"--read", modules, "--env", "NODE_PATH=" + modules}
}

func TestOfficialSDKsOnTheTwin(t *testing.T) {
	w, flags := withSDKs(t)
	r := w.Contain("node sdk.cjs listed other", append(flags, "--model", "listed", "--model-script", w.Write("turns.json", "[]"))...).OK()
	for _, name := range []string{"messages", "messagesStream", "responses", "responsesStream", "chat", "chatStream"} {
		r.Prints(name+" The twin heard: hello", name+" PermissionDeniedError true")
	}
}

func TestCodexThroughTheDoor(t *testing.T) {
	w, codex := withCodex(t)
	w.With("OPENAI_API_KEY="+dummyKey).Sh(codex+" exec 'edit the notes'").OK().PrintsOnly(lastWords).
		Says("only the llm door reaches https://api.openai.com/v1", "4 tokens used")
}
