package policy_test

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestPaths(t *testing.T) {
	for path, want := range map[string]string{
		"/": "", "/a b/é": "", "~": "", "~/a": "", ".": "", "./a": "", "/a/..b": "", "/" + strings.Repeat("a", 4095): "",
		"": "must start with", "a": "must start with", "~root/a": "must start with", "../a": "must start with",
		"/a/": `write "/a"`, "//a": `write "/a"`, "/a/./b": `write "/a/b"`, "/..": `write "/"`,
		"~/": `write "~"`, "~//a": `write "~/a"`, "./.": `write "."`,
		"~/..": `must not contain ".."`, "./a/../b": `must not contain ".."`,
		"/a\x00": "control character", "/a\x7f": "control character", "/a\u009b": "control character",
		"/" + strings.Repeat("a", 4096): "longer than 4096",
	} {
		_, err := policy.New(&policy.Nouns{PBP: 1, Level: 3, ID: "a", Workspace: "/", Grants: policy.Grants{Files: policy.Files{Read: []string{path}}}})
		if want != "" {
			wantRefusal(t, err, want)
		} else if err != nil {
			t.Errorf("%q: %v", path, err)
		}
	}
}

func TestWithin(t *testing.T) {
	for _, tt := range []struct {
		path, root string
		want       bool
	}{
		{"/a", "/a", true}, {"/a/b", "/a", true}, {"/a", "/", true}, {"/", "/", true}, {"~/a", "~", true},
		{"/ab", "/a", false}, {"/a", "/a/b", false}, {"~/a", "/", false}, {"./a", "~", false},
	} {
		if policy.Within(tt.path, tt.root) != tt.want {
			t.Errorf("Within(%q, %q) is not %v", tt.path, tt.root, tt.want)
		}
	}
}
