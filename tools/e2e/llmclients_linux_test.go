//go:build slow

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// sdkScript calls each format whole and streamed, with each model that it is given.
const sdkScript = `
const { Anthropic } = require("@anthropic-ai/sdk");
const { OpenAI } = require("openai");

/** @type {(model: string) => Record<string, () => Promise<unknown>>} */
const calls = (model) => {
  const anthropic = new Anthropic({ maxRetries: 0 }), openai = new OpenAI({ maxRetries: 0 });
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
      console.log(name, await call().catch((/** @type {Error} */ e) => e.constructor.name + " " + /models \/|SHarness: the upstream failed|the key was not passed on|$/.exec(e.message)[0]));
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
		testskip.Missing(t, "the Anthropic and OpenAI SDKs beside the agents")
	}
	w.Write("sdk.cjs", sdkScript)
	return w, []string{"--read", modules, "--env", "NODE_PATH=" + modules}
}

func TestOfficialSDKsOnTheTwin(t *testing.T) {
	w, flags := withSDKs(t)
	r := w.Contain("node sdk.cjs listed other", append(flags, "--model", "listed", "--model-script", w.Write("turns.json", "[]"))...).OK()
	for _, name := range []string{"messages", "messagesStream", "responses", "responsesStream", "chat", "chatStream"} {
		r.Prints(name+" The twin heard: hello", name+" PermissionDeniedError models /")
	}
}

func TestOfficialSDKsOnAnAPI(t *testing.T) {
	w, flags := withSDKs(t)
	api := w.HTTPS("model.test", http.HandlerFunc(threeFormats))
	flags = append(flags, "--resolve", "model.test=127.0.0.1", "--model", "listed,cut")
	w = w.With("ANTHROPIC_BASE_URL="+api.URL, "OPENAI_BASE_URL="+api.URL+"/v1")
	r := w.With("ANTHROPIC_API_KEY="+dummyKey, "OPENAI_API_KEY="+dummyKey).Contain("env; node sdk.cjs listed other", flags...).OK().Omits(dummyKey).Says("72 tokens used")
	cut := w.With("ANTHROPIC_API_KEY="+dummyKey, "OPENAI_API_KEY="+dummyKey).Contain("node sdk.cjs cut", flags...).OK()
	wrong := w.With("ANTHROPIC_API_KEY="+modelKey, "OPENAI_API_KEY="+modelKey).Contain("node sdk.cjs listed", flags...).OK()
	for _, name := range []string{"messages", "responses", "chat"} {
		for _, call := range []string{name, name + "Stream"} {
			r.Prints(call+" from the API", call+" PermissionDeniedError models /")
			wrong.Prints(call + " BadRequestError the key was not passed on")
		}
		cut.Prints(name+" InternalServerError SHarness: the upstream failed", name+"Stream APIError SHarness: the upstream failed")
	}
}

// Codex takes a stream's error only from the event response.failed.
func TestCodexShowsWhyACallIsWithheld(t *testing.T) {
	w, codex := withCodex(t)
	w = w.With("OPENAI_API_KEY=" + dummyKey)
	policy := strings.Replace(w.Sh(strings.Replace(codex, "contain", "contain --print", 1)).OK().Stdout, `"with": [`,
		`"with": [{"level":3,"model":{"arguments":[{"tool":"exec","where":{"never":true}}]}},`, 1)
	w.Write("~/policy.json", policy)
	w.Sh("sharness-ai run --quiet --policy ~/policy.json -- codex exec 'edit the notes'").Fails().Says("SHarness: a call of", "use /exec")
	w.Holds("notes.txt", "first\n")
}

func TestCodexThroughTheDoor(t *testing.T) {
	w, codex := withCodex(t)
	w.With("OPENAI_API_KEY="+dummyKey).Sh(codex+" exec 'edit the notes'").OK().PrintsOnly(lastWords).
		Says("only the llm door reaches https://api.openai.com/v1", "4 tokens used")
}
