package l1

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

func asBucketPolicy(t *testing.T, files, principal string) (Translation, error) {
	t.Helper()
	doc, err := policy.Parse("p.yaml", []byte("{pbp: 1, level: 3, id: p, files: "+files+"}"), standard.Vocabularies()...)
	if err != nil {
		t.Fatal(err)
	}
	c, err := chain.Compile(doc)
	if err != nil {
		t.Fatal(err)
	}
	return Translate(c, "s3", Options{Principal: principal})
}

func TestABucketPolicy(t *testing.T) {
	got, err := asBucketPolicy(t, `{bucket: {name: books, region: cn-north-1, read: [/], write: ["/a*${b}"],
guard: [{path: /log, append_only: true}, {path: /small, at_most: {bytes: 1}}]}}`, "")
	var document struct{ Statement []statement }
	if err != nil || json.Unmarshal([]byte(got.Text), &document) != nil {
		t.Fatal(err, got.Text)
	}
	const arn = "arn:aws-cn:s3:::books"
	for sid, want := range map[string]string{"Write": arn + "/a${*}${$}{b}/*", "Read": arn + "/*", "NeverDelete": arn + "/log"} {
		if !slices.ContainsFunc(document.Statement, func(s statement) bool { return s.Sid == sid && slices.Contains(s.Resource, want) }) {
			t.Errorf("%s lacks %s:\n%s", sid, want, got.Text)
		}
	}
	for name, want := range map[string]vocabulary.Fate{"read /": vocabulary.Held, "write / where": vocabulary.Held, "* /log": vocabulary.Wider, "* /small": vocabulary.Wider, "secret_key": vocabulary.Wider} {
		if i := slices.IndexFunc(got.Rows, func(r Row) bool { return strings.HasPrefix(r.Name, name) }); i < 0 || got.Rows[i].Fate != want {
			t.Errorf("%s is not %s: %v", name, want, got.Rows)
		}
	}
	if !strings.Contains(strings.Join(got.Notes, ""), "--principal") {
		t.Errorf("nothing asks for a principal: %q", got.Notes)
	}
	for _, c := range [][2]string{{"{read: [/usr]}", ""}, {"{bucket: {name: books, read: [/]}}", "*"}} {
		if _, err := asBucketPolicy(t, c[0], c[1]); err == nil {
			t.Errorf("%q is translated", c)
		}
	}
}

type statement struct {
	Sid      string
	Resource []string
}
