package chain

import (
	"bytes"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Unkept returns the number of the newest set of built-in data that is kept for
// saved chains, and the files in which today's data differs from it. While there
// are any, a later release could not open the chains that this one saves.
func Unkept() (newest string, files []string, _ error) {
	all, err := readReleases()
	if err != nil {
		return "", nil, err
	}
	return all[0].name, differences(all[0].Stock, currentStock()), nil
}

func differences(kept, today policy.Stock) []string {
	both := maps.Clone(kept)
	maps.Copy(both, today)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(file string) bool {
		a, errA := json.Marshal(kept[file]) // without its white space
		b, errB := json.Marshal(today[file])
		return errA == nil && errB == nil && bytes.Equal(a, b)
	})
}
