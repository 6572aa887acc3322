package standard

import (
	"slices"
	"strings"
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

// The doors' keys make an object take any key, until its check refuses those that no door has.
func TestNoObjectTakesAnUnknownKey(t *testing.T) {
	const grants = `"files":{"read":[]},"network":{"sites":[]}`
	const lower = `{"level":3,` + grants + `,"layers":[{"name":"l",` + grants + `}]},{"level":2,"rows":[]},{"level":1,"mounts":[]}`
	const profile = `{"pbp":1,"name":"p","summary":"s","required":["workspace","subcommand"],"optional":["output"],"output":{"guard":{"approval":true}},` +
		`"grants":{` + grants + `},"subcommands": {"a":{"summary":"s","layer":{` + grants + `}}}}`
	for _, text := range []string{
		`{"pbp":1,"level":5,"contain":{"agent":"a","workspace":".","budget":{"pids":1}},"with":[{"level":4,"blanks":{"pids":1},"profile":` + profile + `},` + lower + `]}`,
		`{"pbp":1,"level":4,"id":"a","profile":"p","blanks":{"pids":1}}`,
		`{"pbp":1,"level":3,"id":"a",` + grants + `,"layers":[{"name":"l",` + grants + `}],"with":[` + lower + `]}`,
		`{"pbp":1,"level":2,"id":"a","app":{"rows":[]},"with":[{"level":1}],"layers":[{"name":"l","with":[{"level":1,"mounts":[]}]}]}`,
	} {
		if _, err := policy.Parse("p.json", []byte(text), Vocabularies()...); err != nil {
			t.Fatal(err)
		}
		for i := range text {
			if text[i] != '{' || i > 0 && text[i-1] == ' ' { // a space marks a map, whose keys are free
				continue
			}
			changed := text[:i+1] + `"zzz":1,` + text[i+1:]
			if _, err := policy.Parse("p.json", []byte(changed), Vocabularies()...); err == nil || !strings.Contains(err.Error(), `unknown key "zzz"`) {
				t.Errorf("%s: got %v", changed, err)
			}
		}
	}
}
