package edit

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

// Names that YAML would read as something else if they were written as they are.
var awkward = []string{"/a", "/a b", "/a: b", "/a #b", "/a,b", "/[a]", "/{a}", `/"a"`, "/it's", "/é", `/a\b`, "/*", "/a  b", "/ab", "~", "~/a"}

func TestChangesMeanWhatWasTypedHoweverTheFileWasSaved(t *testing.T) {
	const block = "# first\npbp: 1\nlevel: 3\nid: p # second\n\nfiles:\n  read:\n  - /usr # third\n"
	for name, start := range map[string]string{
		"block.yaml":   block,
		"windows.yaml": byteOrderMark + strings.ReplaceAll(block, "\n", "\r\n"),
		"flow.yaml":    "# first\n{pbp: 1, level: 3, id: p, files: {read: [/usr]}}\n",
		"p.json":       `{"pbp":1,"level":3,"id":"p","files":{"read":["\/usr"]}}`,
	} {
		random, text, want := rand.New(rand.NewPCG(1, 2)), []byte(start), []string{"/usr"}
		for range 150 {
			path := awkward[random.IntN(len(awkward))]
			changes := Changes{Add: []string{"read=" + path}}
			if i := slices.Index(want, path); i >= 0 {
				changes, want = Changes{Remove: changes.Add}, slices.Delete(want, i, i+1)
			} else {
				want = append(want, path)
			}
			next, err := Apply(standard.Vocabularies(), name, text, changes)
			if err != nil {
				t.Fatalf("%s: %v: %v\n%s", name, changes, err, text)
			}
			text = next
			doc, err := policy.Parse(name, text, standard.Vocabularies()...)
			if err != nil || !slices.Equal(doc.Body().(*policy.Nouns).Files.Read, want) {
				t.Fatalf("%s: after %v, want %q (error: %v)\n%s", name, changes, want, err, text)
			}
		}
		for _, kept := range []string{"# first", "# second", "# third", byteOrderMark, "\r\n"} {
			if strings.Contains(start, kept) != bytes.Contains(text, []byte(kept)) {
				t.Errorf("%s: %q came or went\n%s", name, kept, text)
			}
		}
	}
}

func TestTextThatLooksLikeAnotherTypeStaysText(t *testing.T) {
	for _, id := range []string{"true", "no", "null", "12", "1e3", "0x10", "2026-01-01", "- a", "&a", "a\n\nb", " a"} {
		text, err := Apply(standard.Vocabularies(), "p.yaml", []byte("pbp: 1\nlevel: 3\nid: p\n"), Changes{Set: []string{"notes=" + id}})
		if err != nil {
			t.Fatal(err)
		}
		if doc, err := policy.Parse("p.yaml", text); err != nil || !bytes.Contains(doc.Canonical(), fmt.Appendf(nil, `"notes":%q`, id)) {
			t.Errorf("%q was written as %q (error: %v)", id, text, err)
		}
	}
}

func TestReplaceKeepsAnotherWritersChange(t *testing.T) {
	path := filepath.Join(t.TempDir(), "p.yaml")
	if err := os.WriteFile(path, []byte("theirs"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ old, want string }{{"earlier", "theirs"}, {"theirs", "ours"}} {
		err := Replace(path, []byte(c.old), []byte("ours"))
		if text, _ := os.ReadFile(path); string(text) != c.want || (err == nil) != (c.want == "ours") {
			t.Errorf("from %q: the file has %q, and the error is %v", c.old, text, err)
		}
	}
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("the folder has %v", left)
	}
}
