package discover

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/level/l4"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// model names the upstream of each API whose key the caller has. It does so when
// the document asks for the llm door, or the agent's preset has one and the key is there.
func (f *finder) model() (g policy.Grants, err error) {
	preset, _ := l4.PresetOf(f.role)
	ofProfile, ofPreset, names := llmrules.ModelKey.Get(f.profile.Keys), llmrules.PresetKey.Get(preset.Keys), llmrules.ModelBlank.Get(f.role.Blanks.Keys)
	asked, twin := ofProfile != nil, names == llmrules.ModelTwin
	for _, fragment := range f.intent.With {
		m := llmrules.ModelKey.Get(fragment.Keys)
		twin = twin || m != nil && m.Script != nil
	}
	if m := ofProfile; m != nil && (m.Twin || m.Script != nil || m.Upstreams != nil) { // the profile says where the model is
		return g, nil
	}
	if twin || names == llmrules.ModelNone || !asked && ofPreset == nil {
		return g, nil
	}
	conventions, err := llmrules.Conventions()
	if err != nil {
		return g, err
	}
	apis, likely := []llmrules.API{llmrules.Anthropic, llmrules.OpenAI}, llmrules.LikelyAPI(names)
	if p := ofPreset; p != nil {
		apis, likely = []llmrules.API{p.API}, p.API
	}
	var upstreams []llmrules.Upstream
	for _, api := range apis {
		keys := conventions[api].Keys
		if ofPreset != nil {
			keys = ofPreset.Keys
		}
		// A key that the person passes or binds themselves is theirs to route.
		if name, _ := f.firstSet(keys...); name != "" && (asked || !f.isSetByPolicy(name) && !f.isSecret(name) && !f.isSetByPolicy(conventions[api].URLVariable)) {
			upstreams = append(upstreams, llmrules.Upstream{API: api, Secret: name})
		}
	}
	switch {
	case upstreams == nil && !asked:
		return g, nil
	case upstreams == nil && ofPreset == nil && names == "" && llmrules.TokensBlank.Get(f.role.Blanks.Keys) == nil:
		return g, nil // the profile has the door, and compiling finds its API
	case upstreams == nil && ofPreset == nil && names == "":
		return g, fmt.Errorf("a token budget needs a model: set ANTHROPIC_API_KEY or OPENAI_API_KEY, or add --model %s", llmrules.ModelTwin)
	case upstreams == nil: // the key may come from a command or an envelope
		upstreams = []llmrules.Upstream{{API: likely}}
	}
	for i, u := range upstreams {
		known := conventions[u.API]
		upstreams[i].URL = strings.TrimRight(cmp.Or(strings.TrimSpace(f.host.Getenv(known.URLVariable)), known.URL), "/")
		if _, err := netsite.ParseBaseURL(upstreams[i].URL); err != nil {
			return g, fmt.Errorf("%s: %w", known.URLVariable, err)
		}
	}
	llmrules.ModelKey.Set(&g.Keys, &llmrules.Model{Upstreams: upstreams})
	return g, nil
}

func (f *finder) isSecret(name string) bool {
	return slices.ContainsFunc(f.role.Blanks.Secrets, func(entry string) bool { return strings.HasPrefix(entry+"@", name+"@") })
}

// hasModel reports whether the document has the llm door.
func (f *finder) hasModel() bool {
	return llmrules.ModelKey.Get(f.profile.Keys) != nil || slices.ContainsFunc(f.intent.With, func(w policy.Fragment) bool { return llmrules.ModelKey.Get(w.Keys) != nil })
}
