package policy_test

import (
	"encoding/json"
	"flag"
	"os"
	"path"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// TestMain fixes the seed. Pass -rapid.seed=0 for a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// v0 is a document as other libraries write it.
type v0 struct {
	PBP     int                 `json:"pbp" yaml:"pbp"`
	Notes   string              `json:"notes" yaml:"notes"`
	ID      string              `json:"id" yaml:"id"`
	Process map[string]int64    `json:"process" yaml:"process"`
	Files   map[string][]string `json:"files" yaml:"files"`
}

func drawV0(t *rapid.T) v0 {
	paths := rapid.SliceOfN(rapid.StringMatching(`(/[a-z<&é😀 ]{1,4}){1,3}`), 1, 4)
	return v0{
		PBP:     1,
		ID:      rapid.StringMatching(`[^\x00]{1,20}`).Draw(t, "id"),
		Notes:   rapid.String().Draw(t, "notes"),
		Process: map[string]int64{"max_pids": rapid.Int64Range(0, 1<<53-1).Draw(t, "pids")},
		Files:   map[string][]string{"read": paths.Draw(t, "read"), "write": paths.Draw(t, "write")},
	}
}

func hashAs(t *rapid.T, name string, text []byte, err error) policy.Hash {
	if err != nil {
		t.Fatal(err)
	}
	doc, err := policy.Parse(name, text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return doc.Hash()
}

func hashAsJSON(t *rapid.T, doc v0) policy.Hash {
	text, err := json.MarshalIndent(doc, "", rapid.StringMatching(`[ \t]{0,3}`).Draw(t, "indent"))
	return hashAs(t, "p.json", text, err)
}

func TestSpellingNeverChangesTheHash(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := drawV0(t)
		want := hashAsJSON(t, doc)
		text, err := yaml.Marshal(doc)
		if got := hashAs(t, "p.yaml", text, err); got != want || hashAsJSON(t, doc) != want {
			t.Fatalf("the hashes differ for\n%s", text)
		}
	})
}

func TestAnotherGrantAlwaysChangesTheHash(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := drawV0(t)
		before := hashAsJSON(t, doc)
		doc.Files["write"] = append(doc.Files["write"], doc.Files["read"][0])
		if hashAsJSON(t, doc) == before {
			t.Fatal("the hash stayed")
		}
	})
}

func TestQuotePatternMatchesOnlyItsPath(t *testing.T) {
	name := rapid.StringMatching(`/[ab*?\[\]{}\\^-]{1,4}`)
	rapid.Check(t, func(t *rapid.T) {
		p := name.Draw(t, "path")
		for _, other := range []string{p, name.Draw(t, "other"), strings.NewReplacer("*", "a", "?", "a").Replace(p)} {
			if matched, err := path.Match(policy.QuotePattern(p), other); err != nil || matched != (other == p) {
				t.Fatalf("%q against %q: %v, %v", policy.QuotePattern(p), other, matched, err)
			}
		}
	})
}
