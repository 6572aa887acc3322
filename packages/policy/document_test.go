package policy_test

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestEveryLevel(t *testing.T) {
	for _, tt := range []struct {
		file, id string
		level    int
		body     policy.Body
	}{
		{"level5.json", "claude", 5, new(policy.Intent)},
		{"level4.json", "claude", 4, new(policy.Role)},
		{"level3.json", "claude", 3, new(policy.Nouns)},
		{"v0.json", "hello", 3, new(policy.Nouns)},
		{"level2.json", "claude", 2, new(policy.Manifest)},
		{"level1.json", "claude", 1, new(policy.Mechanisms)},
	} {
		t.Run(tt.file, func(t *testing.T) {
			doc, err := policy.ReadFile(filepath.Join("testdata", tt.file))
			if err != nil {
				t.Fatal(err)
			}
			if doc.Level() != tt.level || doc.ID() != tt.id || reflect.TypeOf(doc.Body()) != reflect.TypeOf(tt.body) {
				t.Errorf("got level %d, id %q and a %T", doc.Level(), doc.ID(), doc.Body())
			}
			again, err := policy.New(doc.Body())
			if err != nil || again.Hash() != doc.Hash() {
				t.Errorf("the typed body loses or adds something: %v", err)
			}
		})
	}
}

func TestHashCoversWhatWasWritten(t *testing.T) {
	seen := map[policy.Hash]string{}
	for _, more := range []string{``, `,"level":3`, `,"files":{}`, `,"files":{"read":[]}`, `,"notes":""`, `,"network":"none"`, `,"process":{"max_pids":0}`} {
		hash := mustParse(t, "p.json", `{"pbp":1,"id":"a"`+more+`}`).Hash()
		if other, ok := seen[hash]; ok {
			t.Errorf("%q and %q hash alike", more, other)
		}
		seen[hash] = more
	}
}

func TestCanonicalIsACopy(t *testing.T) {
	doc := mustParse(t, "v0.json", testdata(t, "v0.json"))
	before := doc.Hash()
	clear(doc.Canonical())
	if doc.Hash() != before {
		t.Error("a caller changed the document")
	}
}

func TestNewValidates(t *testing.T) {
	body := &policy.Nouns{PBP: 1, ID: "a", Grants: policy.Grants{Network: &policy.Network{None: true}}}
	doc, err := policy.New(body)
	if err != nil || string(doc.Canonical()) != `{"id":"a","network":"none","pbp":1}` {
		t.Fatalf("got %v, %v", doc, err)
	}
	_, err = policy.New(&policy.Nouns{PBP: 1})
	wantRefusal(t, err, "id: must be 1 to 200")
	_, err = policy.New(&policy.Nouns{PBP: 1, ID: "a", Grants: policy.Grants{Process: policy.Process{MaxPids: new(int64(1 << 53))}}})
	wantRefusal(t, err, "beyond 2^53-1")
}

func TestLocate(t *testing.T) {
	doc := mustParse(t, "v0.yaml", testdata(t, "v0.yaml"))
	wantRefusal(t, doc.Locate(policy.Errorf("/files/write/1", "is %s", "odd")), "v0.yaml:10: files.write[1]: is odd")
	wantRefusal(t, doc.Locate(policy.Errorf("/files/absent", "x")), "v0.yaml:6: files.absent: x")
	if err := doc.Locate(nil); err != nil {
		t.Errorf("Locate(nil) = %v", err)
	}
}

func TestUnreadableFile(t *testing.T) {
	dir := t.TempDir()
	_, err := policy.ReadFile(filepath.Join(dir, "absent.json"))
	wantRefusal(t, err, "absent.json: no such file")
	_, err = policy.ReadFile(dir)
	wantRefusal(t, err, "is a directory")
}

func TestASecretPastedByMistakeIsNotRepeated(t *testing.T) {
	_, err := policy.Parse("p.json", []byte(`{"pbp":1,"level":3,"id":"a","secrets":["TOKEN=hunter2"]}`), doors...)
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func ExampleParse() {
	_, err := policy.Parse("policy.yaml", []byte("pbp: 1\nid: demo\nfiles:\n  raed: [/usr]\n"), doors...)
	fmt.Println(err)
	// Output: policy.yaml:4: files.raed: unknown key "raed"; the nearest valid key is "read"
}
