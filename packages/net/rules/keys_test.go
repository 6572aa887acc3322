package netrules

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestSitesAndPinsAreChecked(t *testing.T) {
	const valid = `{pbp: 1, level: 3, id: a, secrets: [T@a.test], network: {sites: ["@npm", b.test], resolve: {"db.test": 127.0.0.1}}}`
	parse := func(text string) error {
		_, err := policy.Parse("p.yaml", []byte(text), Vocabulary{})
		return err
	}
	if err := parse(valid); err != nil {
		t.Fatal(err)
	}
	for _, edit := range [][3]string{
		{"db.test", "db.test:5432", "must be one host name"},
		{"db.test", "*.test", "must be one host name"},
		{"db.test", "10.0.0.1", "must be one host name"},
		{"db.test", "[::1]", "must be one host name"},
		{"127.0.0.1", "localhost", "is not an IP address"},
		{"@npm", "@", "network.sites[0]"},
		{" b.test", " b*.test", "network.sites[1]"},
		{"a.test", "a b", "secrets[0]"},
	} {
		if err := parse(strings.Replace(valid, edit[0], edit[1], 1)); err == nil || !strings.Contains(err.Error(), edit[2]) {
			t.Errorf("with %s: got %v, want %q", edit[1], err, edit[2])
		}
	}
}
