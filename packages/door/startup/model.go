package startup

import "github.com/sharness-ai/sharness-go/packages/policy"

// Model is what a launcher gives an llm target beside its rows.
type Model struct {
	// Key makes the stand-ins that the provider gets for secrets. It is the same in each session.
	Key []byte `json:"key,omitzero"`
	// Sites are the app's rows in the net door. The provider may fetch only what they allow.
	Sites []policy.Row `json:"sites,omitzero"`
}
