package chain_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func compile(text string) (chain.Chain, error) {
	doc, err := policy.Parse("p.yaml", []byte(text), doors...)
	if err != nil {
		return nil, err
	}
	return chain.Compile(doc)
}

func mustCompile(t rapid.TB, text string) chain.Chain {
	t.Helper()
	c, err := compile(text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func hashes(c chain.Chain) (list []policy.Hash) {
	for _, doc := range c {
		list = append(list, doc.Hash())
	}
	return list
}

const sentence = "pbp: 1\nlevel: 5\ncontain:\n  agent: a\n  workspace: /w\n"

func TestAGrantChangesEveryHashBelowIt(t *testing.T) {
	base := hashes(mustCompile(t, sentence+"  sites: [a.test]\n"))
	if len(base) != 5 {
		t.Fatalf("%d levels", len(base))
	}
	for _, change := range []string{
		"  sites: [b.test]\n",
		"  sites: [a.test]\n  budget: {pids: 9}\n",
		"  sites: [a.test]\nwith: [{level: 3, files: {read: [/x]}}]\n",
		"  sites: [a.test]\nwith: [{level: 3, env: [TOKEN]}]\n",
		"  sites: [a.test]\nwith: [{level: 2, rows: [{resource: /x, op: exec}]}]\n",
	} {
		for i, hash := range hashes(mustCompile(t, sentence+change)) {
			if hash == base[i] {
				t.Errorf("level %d keeps its hash with %q", 5-i, change)
			}
		}
	}
}

func TestTheOrderOfSitesEndsAtLevelFive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sites := rapid.SliceOfN(rapid.StringMatching(`(\*\.)?[a-c]{1,2}\.test(:8[0-9]{3})?`), 1, 6).Draw(t, "sites")
		of := func(sites []string) []policy.Hash {
			return hashes(mustCompile(t, sentence+`  sites: ["`+strings.Join(sites, `", "`)+`"]`))
		}
		a, b := of(sites), of(append(rapid.Permutation(sites).Draw(t, "order"), sites[0]))
		if a[0] == b[0] || !slices.Equal(a[1:], b[1:]) {
			t.Fatalf("%v\n%v", a, b)
		}
	})
}

func TestAnyLevelCompilesToTheSameLevelsBelow(t *testing.T) {
	c := mustCompile(t, sentence+"  sites: [a.test]\nwith: [{level: 3, files: {guard: [{path: /l, append_only: true}]}}]\n")
	for i, doc := range c {
		if got := hashes(mustCompile(t, string(doc.Canonical()))); !slices.Equal(got, hashes(c[i:])) {
			t.Errorf("from level %d: %v", doc.Level(), got)
		}
	}
}

func save(t *testing.T, c chain.Chain) string {
	t.Helper()
	var saved struct {
		Levels []policy.Link `json:"levels"`
	}
	for _, doc := range c {
		saved.Levels = append(saved.Levels, doc.Link())
	}
	text, err := json.Marshal(saved)
	path := filepath.Join(t.TempDir(), "chain.json")
	if err != nil || os.WriteFile(path, text, 0o600) != nil {
		t.Fatal("cannot save the chain", err)
	}
	return path
}

func TestASavedChainIsRecomputed(t *testing.T) {
	honest, wider := mustCompile(t, sentence), mustCompile(t, sentence+"  sites: [a.test]\n")
	if loaded, err := chain.Load(save(t, honest), doors...); err != nil || !slices.Equal(hashes(loaded), hashes(honest)) {
		t.Fatalf("an unaltered chain: %v", err)
	}
	for i := range honest {
		altered := slices.Clone(honest)
		altered[i] = wider[i] // with its own true hash
		if _, err := chain.Load(save(t, altered), doors...); err == nil {
			t.Errorf("a chain altered at level %d loads", 5-i)
		}
	}
	if _, err := chain.Load(save(t, honest[:4]), doors...); err == nil {
		t.Error("a chain without its last level loads")
	}
}

func TestExpect(t *testing.T) {
	c, other := mustCompile(t, sentence), mustCompile(t, sentence+"  sites: []\n  budget: {pids: 1}\n")
	for _, test := range []struct {
		hashes []policy.Hash
		ok     bool
	}{
		{nil, true},
		{hashes(c)[:1], true},
		{hashes(c), true},
		{hashes(c)[4:], false},
		{hashes(other)[:1], false},
		{[]policy.Hash{c[0].Hash(), other[4].Hash()}, false},
		{[]policy.Hash{""}, false},
	} {
		if err := c.Expect(test.hashes); (err == nil) != test.ok {
			t.Errorf("%v: %v", test.hashes, err)
		}
	}
}

func TestAFaultIsReportedWhereItWasWritten(t *testing.T) {
	for rest, want := range map[string]string{
		"  profile: coder\n":                                    "p.yaml:6: contain.profile: there is no profile",
		"  sites: ['@githb']\n":                                 "p.yaml:6: contain.sites[0]: there is no group",
		"  secrets: [TOKEN]\n":                                  "p.yaml:6: contain.secrets[0]: no site is known",
		"  profile: hello-world\n  sites: [a.test]\n":           "p.yaml:7: contain.sites: is not a blank",
		"with:\n- level: 3\n  network:\n    sites: ['@nope']\n": "p.yaml:9: with[0].network.sites[0]: there is no group",
		"  sites: ['a.test:53']\n":                              "p.yaml: at level 2, ",
	} {
		if _, err := compile(sentence + rest); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got  %v\nwant %s", err, want)
		}
	}
}

func TestRowsSayWhereTheyCameFrom(t *testing.T) {
	c := mustCompile(t, strings.Replace(sentence, "agent: a", "agent: claude", 1)+
		"  sites: [a.test]\n  budget: {pids: 9}\nwith: [{level: 3, files: {read: [/x]}}, {level: 2, notes: mine, rows: [{resource: /y, op: exec}]}]\n")
	got := map[string]string{}
	for _, row := range c.Rows() {
		got[row.String()] = fmt.Sprint(row.From, " ", row.Level)
	}
	for row, want := range map[string]string{
		"write /w": "the sentence 5", "tls a.test:443": "the sentence 5", "at most 9 processes and threads": "the sentence 5",
		"read /usr": "profile coding-agent 4", "tls api.anthropic.com:443": "preset claude 4",
		"read /x": "with[0] 3", "exec /y": "mine 2",
	} {
		if got[row] != want {
			t.Errorf("%s is from %q, want %q", row, got[row], want)
		}
	}
}
