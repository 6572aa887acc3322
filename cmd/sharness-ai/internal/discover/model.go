package discover

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/level/l4"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// model names the upstream of each API whose key the caller has. It does so when
// the document asks for the llm door, or the agent's preset has one and the key is there.
func (f *finder) model() (g policy.Grants, err error) {
	preset, _ := l4.PresetOf(f.role)
	asked, twin := f.profile.Model != nil, f.role.Blanks.Model == policy.ModelTwin
	for _, fragment := range f.intent.With {
		twin = twin || fragment.Model != nil && fragment.Model.Script != nil
	}
	if m := f.profile.Model; m != nil && (m.Twin || m.Script != nil || m.Upstreams != nil) { // the profile says where the model is
		return g, nil
	}
	if twin || f.role.Blanks.Model == policy.ModelNone || !asked && preset.Model == nil {
		return g, nil
	}
	conventions, err := l3.Conventions()
	if err != nil {
		return g, err
	}
	apis, likely := []policy.API{policy.Anthropic, policy.OpenAI}, l3.LikelyAPI(f.role.Blanks.Model)
	if p := preset.Model; p != nil {
		apis, likely = []policy.API{p.API}, p.API
	}
	var upstreams []policy.Upstream
	for _, api := range apis {
		keys := conventions[api].Keys
		if preset.Model != nil {
			keys = preset.Model.Keys
		}
		// A key that the person passes or binds themselves is theirs to route.
		if name, _ := f.firstSet(keys...); name != "" && (asked || !f.isSetByPolicy(name) && !f.isSecret(name) && !f.isSetByPolicy(conventions[api].URLVariable)) {
			upstreams = append(upstreams, policy.Upstream{API: api, Secret: name})
		}
	}
	switch {
	case upstreams == nil && !asked:
		return g, nil
	case upstreams == nil && preset.Model == nil && f.role.Blanks.Model == "" && f.role.Blanks.Tokens == nil:
		return g, nil // the profile has the door, and compiling finds its API
	case upstreams == nil && preset.Model == nil && f.role.Blanks.Model == "":
		return g, fmt.Errorf("a token budget needs a model: set ANTHROPIC_API_KEY or OPENAI_API_KEY, or add --model %s", policy.ModelTwin)
	case upstreams == nil: // the key may come from a command or an envelope
		upstreams = []policy.Upstream{{API: likely}}
	}
	for i, u := range upstreams {
		known := conventions[u.API]
		upstreams[i].URL = strings.TrimRight(cmp.Or(strings.TrimSpace(f.host.Getenv(known.URLVariable)), known.URL), "/")
		if _, err := policy.ParseBaseURL(upstreams[i].URL); err != nil {
			return g, fmt.Errorf("%s: %w", known.URLVariable, err)
		}
	}
	return policy.Grants{Model: &policy.Model{Upstreams: upstreams}}, nil
}

func (f *finder) isSecret(name string) bool {
	return slices.ContainsFunc(f.role.Blanks.Secrets, func(entry string) bool { return strings.HasPrefix(entry+"@", name+"@") })
}

// hasModel reports whether the document has the llm door.
func (f *finder) hasModel() bool {
	return f.profile.Model != nil || slices.ContainsFunc(f.intent.With, func(w policy.Fragment) bool { return w.Model != nil })
}
