package chain

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	kmsrules "github.com/sharness-ai/sharness-go/packages/kms/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

func withBucket(bucket, more string) (*policy.Manifest, error) {
	doc, err := policy.Parse("p.yaml", []byte("{pbp: 1, level: 3, id: p, files: {bucket: {"+bucket+"}}, "+more+"}"), doors...)
	if err != nil {
		return nil, err
	}
	c, err := Compile(doc)
	return Body[*policy.Manifest](c), err
}

func fsRows(m *policy.Manifest) string {
	if i := slices.IndexFunc(m.Doors, func(d policy.Door) bool { return d.Vocabulary() == "fs" }); i >= 0 {
		return fmt.Sprint(m.Doors[i].Rows)
	}
	return "no door"
}

func TestABadBucketIsRefusedByName(t *testing.T) {
	for _, c := range [][3]string{
		{"name: books, prefix: /a/, read: [/]", "network: {sites: [example.com]}", ""},
		{`name: "s3://books/a", read: [/]`, "", "goes in prefix"},
		{"name: Books, read: [/]", "", "small letters"},
		{"name: books, prefix: a/../b, read: [/]", "", "prefix"},
		{"name: books, region: a.b/c, read: [/]", "", "region"},
		{`name: books, endpoint: "http://u:p@store.test", read: [/]`, "", "endpoint"},
		{"name: books, secrets: {key_id: AKIA" + "A2B3C4D5E6F7G2H3}, read: [/]", "", "never its value"},
		{"name: books, read: [reports]", "", `must start with "/"`},
		{"name: books", "", "grants nothing"},
		{"name: books, read: [/]", `network: {sites: ["*.amazonaws.com"]}`, "around the fs door"},
		{"name: books, read: [/], twin: true", "network: {connect_tcp_ports: [443]}", "around the fs door"},
		{"name: books, read: [/]", "network: {record: ./tape}", "network.record"},
		{"name: books, read: [/]", "with: [{level: 3, files: {guard: [{path: /a}]}}]", "one fs door"},
		{"name: books, read: [/]", "with: [{level: 3, files: {bucket: {name: other}}}]", "one bucket"},
		{"name: books, read: [/]", "with: [{level: 3, files: {bucket: {name: books, twin: true}}}]", ""},
	} {
		if _, err := withBucket(c[0], c[1]); (err == nil) != (c[2] == "") || err != nil && !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s, %s: got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

func TestABucketUnderALayer(t *testing.T) {
	const bucket = "name: books, prefix: a/b, read: [/], write: [/]"
	for layer, want := range map[string]string{
		"files: {bucket: {name: books}}":                                                     "write /]",
		"files: {bucket: {name: books}}, network: {sites: []}, secrets: []":                  "write /]",
		"files: {bucket: {name: books, read: [/a], write: [/a]}}":                            "write /]",
		"files: {bucket: {name: books, read: [/]}}":                                          `write / where {"never":true}`,
		"files: {bucket: {name: books, prefix: a, read: [/], write: [/b/out, /c]}}":          `write / where {"within":["/out"]}`,
		"files: {bucket: {name: books, prefix: a/b/c}}":                                      `read / where {"within":["/c"]}`,
		"files: {bucket: {name: books, guard: [{path: /a, append_only: true}]}}":             `* / where {"append_only":true}`,
		"files: {bucket: {name: books, write: [/], guard: [{path: /a/b/f, after: /other}]}}": `* /f where {"never":true}`,
		"files: {bucket: {name: books, prefix: a/bb}}":                                       "no door",
		"files: {bucket: {name: other}}":                                                     "no door",
		`files: {bucket: {name: books, endpoint: "https://store.test"}}`:                     "no door",
		"files: {bucket: {name: books, twin: true}}":                                         "no door",
		"network: none":                "no door",
		"secrets: [AWS_ACCESS_KEY_ID]": "no door",
	} {
		m, err := withBucket(bucket, "layers: [{name: l, "+layer+"}]")
		if err != nil {
			t.Fatal(layer, err)
		}
		hasKMS := slices.ContainsFunc(m.Doors, func(d policy.Door) bool { return d.Role() == kmsrules.Name })
		if got := fsRows(m); !strings.Contains(got, want) || hasKMS == (got == "no door") {
			t.Errorf("%s: got %s, want %s; a kms: %v", layer, got, want, hasKMS)
		}
	}
}

func TestBucketsAreCompared(t *testing.T) {
	// Each is wider than all before it.
	var manifests []*policy.Manifest
	for _, bucket := range []string{
		"prefix: a/b, read: [/log], twin: true", "prefix: a/b, read: [/log]", "prefix: a/b, guard: [{path: /log, append_only: true}]",
		"prefix: a, read: [/b], write: [/b]", "read: [/], write: [/]",
	} {
		m, err := withBucket("name: books, "+bucket, "")
		if err != nil {
			t.Fatal(err)
		}
		manifests = append(manifests, m)
	}
	for i, m := range manifests {
		for j, than := range manifests {
			if wider := narrow.Wider(doors, m, narrow.Whole("other", than), nil); (len(wider) > 0) != (i > j) {
				t.Errorf("%d against %d: %v", i, j, wider)
			}
		}
	}
}
