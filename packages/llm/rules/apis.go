package llmrules

import (
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Convention is how the clients of a model API are set up.
type Convention struct {
	// URL is the provider's base URL, and URLVariable the variable that replaces it.
	URL         string `json:"url"`
	URLVariable string `json:"url_variable"`
	// Path is the part of every request's path that clients expect in the base URL.
	Path string `json:"path"`
	// Keys are the variables that may hold a key, the usual one first.
	Keys []string `json:"keys"`
}

// Conventions returns the convention of each model API.
func Conventions() (map[API]Convention, error) { return conventionsIn(nil) }

func conventionsIn(release policy.Builtins) (map[API]Convention, error) {
	return vocabulary.ReadBuiltin[map[API]Convention](release, data, "apis.json")
}

// LikelyAPI returns the API of a model, for a document that names no upstream.
func LikelyAPI(model string) API {
	if strings.HasPrefix(model, "claude") {
		return Anthropic
	}
	return OpenAI
}
