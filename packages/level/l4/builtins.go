package l4

import (
	"embed"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

//go:embed profiles presets
var data embed.FS

// Builtins returns the profiles and presets that this release has built in.
func Builtins() policy.Builtins {
	files := policy.Builtins{}
	for _, file := range builtinFiles(nil) {
		files[file] = readBuiltin(nil, file)
	}
	return files
}

// readBuiltin returns one file of a release's data, or nil if it has none of that name.
func readBuiltin(release policy.Builtins, file string) []byte {
	if release != nil {
		return release[file]
	}
	text, _ := data.ReadFile(file)
	return text
}

func builtinFiles(release policy.Builtins) []string {
	if release != nil {
		return slices.Sorted(maps.Keys(release))
	}
	files, _ := fs.Glob(data, "*/*.json") // the pattern is well formed
	return files
}

func profilesIn(release policy.Builtins) (names []string) {
	for _, file := range builtinFiles(release) {
		if name, ok := strings.CutPrefix(file, "profiles/"); ok {
			names = append(names, strings.TrimSuffix(name, ".json"))
		}
	}
	return names
}
