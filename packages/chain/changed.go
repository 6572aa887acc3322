package chain

import (
	"bytes"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/level/l4"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// ChangedSinceRelease returns the number of the newest set of built-in data that is kept for
// saved chains, and the files in which today's data differs from it. While there
// are any, a later release could not open the chains that this one saves.
func ChangedSinceRelease(doors policy.Vocabularies) (newest string, files []string, _ error) {
	all, err := readReleases()
	if err != nil {
		return "", nil, err
	}
	today, err := currentBuiltins(doors)
	return all[0].name, differences(all[0].Builtins, today), err
}

func differences(kept, today policy.Builtins) []string {
	both := maps.Clone(kept)
	maps.Copy(both, today)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(file string) bool {
		a, errA := json.Marshal(kept[file]) // without its white space
		b, errB := json.Marshal(today[file])
		return errA == nil && errB == nil && bytes.Equal(a, b)
	})
}

// currentBuiltins returns all that this release's compilers have built in.
func currentBuiltins(doors policy.Vocabularies) (policy.Builtins, error) {
	files, err := l3.Builtins(doors)
	if err == nil {
		maps.Copy(files, l4.Builtins())
	}
	return files, err
}
