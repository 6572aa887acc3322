package chain_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func savedChain(t *testing.T) (text string, links []policy.Link) {
	for _, name := range []string{"level5.json", "level4.json", "level3.json", "level2.json", "level1.json"} {
		links = append(links, mustParse(t, name, testdata(t, name)).Link())
	}
	levels, err := json.Marshal(links, jsontext.WithIndent("  "))
	if err != nil {
		t.Fatal(err)
	}
	return `{"levels": ` + string(levels) + `, "rows": [{"held_by": "landlock"}]}`, links
}

func TestReadChain(t *testing.T) {
	text, links := savedChain(t)
	docs, saved, err := chain.ReadFile(tempFile(t, "chain.json", text))
	if err != nil || !saved || len(docs) != len(links) {
		t.Fatalf("got %d documents, saved %v, %v", len(docs), saved, err)
	}
	for i, doc := range docs {
		if doc.Hash() != links[i].Hash || doc.Level() != 5-i {
			t.Errorf("document %d is of level %d with the hash %s", i, doc.Level(), doc.Hash())
		}
	}
}

func TestReadChainOfOneDocument(t *testing.T) {
	docs, saved, err := chain.ReadFile("../policy/testdata/v0.yaml")
	if err != nil || saved || len(docs) != 1 || docs[0].ID() != "hello" {
		t.Errorf("got %v, saved %v, %v", docs, saved, err)
	}
	_, _, err = chain.ReadFile(tempFile(t, "p.json", `{"pbp":1,"id":"a","levels":3}`), doors...)
	wantRefusal(t, err, `the nearest valid key is "level"`)
}

func TestAlteredChain(t *testing.T) {
	text, links := savedChain(t)
	for _, e := range []edit{
		{`"github.com"`, `"example.com"`, "levels[0]: the saved chain was altered"},
		{string(links[3].Hash), string(links[2].Hash), "levels[3]: the saved chain was altered"},
		{`"level": 5`, `"level": 4`, "levels[0]: the saved chain was altered"},
		{`512`, `512.0`, "levels[0].document"},
		{`"hash"`, `"hsah"`, `the nearest valid key is "hash"`},
		{`"levels": [`, `"levels": [{"level": 5},`, "one to five entries"},
		{text, `{"levels": []}`, "one to five entries"},
		{text, `{"levels": [{"level": 5}]}`, "levels[0].document: is required"},
	} {
		_, _, err := chain.ReadFile(tempFile(t, "chain.json", strings.Replace(text, e.old, e.new, 1)))
		wantRefusal(t, err, e.want)
	}
}

func wantRefusal(t testing.TB, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[*policy.Error](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("got %T %v, want a *policy.Error with %q", err, err, want)
	}
}

func tempFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// edit is one change that makes a valid document invalid.
type edit struct{ old, new, want string }

func mustParse(t testing.TB, name, text string) *policy.Document {
	t.Helper()
	doc, err := policy.Parse(name, []byte(text), doors...)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func testdata(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../policy/testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
