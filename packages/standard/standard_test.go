package standard

import (
	"slices"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestEachDoorIsListedOnce(t *testing.T) {
	all := Vocabularies()
	if names := policy.DistinctBy(slices.Clone(all), func(v policy.Vocabulary) string { return v.Definition().Name }); len(names) != len(all) {
		t.Error("two doors have one name")
	}
	for _, places := range [][]policy.Place{{policy.InGrants}, {policy.InFiles}, {policy.InNetwork}, {policy.InBlanks, policy.InBudget}, {policy.InOutput}, {policy.InPreset}} {
		if keys := all.Keys(places...); len(policy.DistinctBy(slices.Clone(keys), func(k policy.Key) string { return k.Name })) != len(keys) {
			t.Errorf("two keys in the place %v have one name", places)
		}
	}
	if _, err := vocabulary.Data(all); err != nil {
		t.Error(err)
	}
}
