package policy_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// sample stands for the doors, with as little as the documents in testdata need.
type sample struct{ definition policy.Definition }

func (s *sample) Definition() *policy.Definition { return &s.definition }
func (*sample) Conditions(policy.Op) []string    { return []string{"methods"} }

type lamp struct {
	Colour string `json:"colour,omitzero"`
	Watts  int    `json:"watts"`
}

var (
	lampKey = policy.Field[*lamp]{Place: policy.InGrants, Name: "lamp", Check: func(c *policy.Checker, at string, l *lamp) {
		c.Require(l.Watts <= 60, at+"/watts", "is too bright")
	}}
	targetKey = policy.Field[string]{Place: policy.InFiles, Name: "target"}

	doors = policy.Vocabularies{&sample{policy.Definition{
		Name: "net", CarriesSites: true,
		Keys: []policy.Key{
			lampKey.Key(), targetKey.Key(),
			policy.Field[jsontext.Value]{Place: policy.InFiles, Name: "guard"}.Key(),
			policy.Field[jsontext.Value]{Place: policy.InOutput, Name: "guard"}.Key(),
			policy.Field[jsontext.Value]{Place: policy.InNetwork, Name: "resolve"}.Key(),
		},
		CheckSite: func(text string) error {
			if len(text) < 2 || strings.ContainsAny(text[1:], "* ") {
				return errors.New("is no site")
			}
			return nil
		},
	}}}
)

const withLamp = `{"pbp":1,"level":3,"id":"a","lamp":{"colour":"red","watts":40}}`

func TestADoorsKeyIsCheckedLikeAnyOther(t *testing.T) {
	if got := lampKey.Get(mustParse(t, "p.json", withLamp).Body().(*policy.Nouns).Keys); *got != (lamp{"red", 40}) {
		t.Errorf("got %v", got)
	}
	for _, e := range []edit{
		{`"lamp"`, `"lamb"`, `lamb: unknown key "lamb"; the nearest valid key is "lamp"`},
		{`"id":"a",`, `"di":"a",`, `unknown key "di"`}, // and not that the id is missing
		{`"colour"`, `"color"`, `lamp.color: unknown key "color"; the nearest valid key is "colour"`},
		{`40`, `"40"`, "lamp.watts: must be an integer, without quotes"},
		{`40`, `null`, "lamp.watts: has no value"},
		{`40`, `61`, "lamp.watts: is too bright"},
		{`"level":3,`, ``, "lamp: is not a key of v0"},
		{`"lamp":{"colour":"red","watts":40}`, `"with":[{"level":2,"lamp":{}}]`, "with[0].lamp: belongs in a fragment of level 3"},
		{`"lamp":{"colour":"red","watts":40}`, `"layers":[{"name":"l","lamp":{"watts":99}}]`, "layers[0].lamp.watts: is too bright"},
		{`"lamp":{"colour":"red","watts":40}`, `"files":{"lamp":{}}`, `files.lamp: unknown key`},
	} {
		wantRefusal(t, parseError("p.json", strings.Replace(withLamp, e.old, e.new, 1)), e.want)
	}
}

func TestHowADoorsKeyIsSpeltDoesNotPassDown(t *testing.T) {
	written := mustParse(t, "p.json", `{"pbp":1,"level":3,"id":"a","lamp":{"colour":""},"files":{"target":""},"with":[{"level":3,"files":{"target":""}}]}`)
	passed, err := policy.New(written.Body(), doors...)
	if want := `{"id":"a","lamp":{"watts":0},"level":3,"pbp":1,"with":[{"level":3}]}`; err != nil || string(passed.Canonical()) != want {
		t.Errorf("got %s and %v, want %s", passed.Canonical(), err, want)
	}
}

func TestSettingAKeyLeavesOtherDocumentsAlone(t *testing.T) {
	first := mustParse(t, "p.json", withLamp).Body().(*policy.Nouns)
	second := *first
	lampKey.Set(&second.Keys, &lamp{Watts: 5})
	if lampKey.Get(first.Keys).Watts != 40 || lampKey.Get(second.Keys).Watts != 5 {
		t.Errorf("got %s and %s", first.Keys, second.Keys)
	}
}

func TestAKeyThatIsNotTextIsRefusedAndNotMended(t *testing.T) {
	nouns := &policy.Nouns{PBP: 1, Level: 3, ID: "a"}
	targetKey.Set(&nouns.Files.Keys, "caf\xe9")
	_, err := policy.New(nouns, doors...)
	wantRefusal(t, err, "files.target: has text that is not UTF-8")
}

func TestWithoutVocabulariesADocumentHasTheSameHash(t *testing.T) {
	for _, name := range []string{"level1.json", "level2.json", "level3.json", "level4.json", "level5.json", "v0.json"} {
		doc, err := policy.ReadFile(filepath.Join("testdata", name))
		if err != nil || doc.Hash() != mustParse(t, name, testdata(t, name)).Hash() {
			t.Errorf("%s: got %v and %v", name, doc, err)
		}
	}
}

func TestARowHasOnlyTheConditionsThatItsDoorLists(t *testing.T) {
	text := strings.Replace(testdata(t, "level1.json"), `"rows": [`, `"rows": [{"resource": "a.test:443", "op": "tls", "where": {"methods": ["GET"]}}, `, 1)
	text = strings.Replace(text, ", ]", "]", 1)
	mustParse(t, "p.json", text)
	wantRefusal(t, parseError("p.json", strings.Replace(text, `"methods": ["GET"]`, `"append_only": true`, 1)), "append_only has no meaning here")
}
