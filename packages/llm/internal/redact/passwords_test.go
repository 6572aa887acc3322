package redact

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/secrets"
)

func TestAPasswordInAURLGetsAStandIn(t *testing.T) {
	for _, c := range [][3]string{
		{"url=postgres://u:", "Sup3rS3cretPw", "@h/db"},
		{`"redis://:`, "p%40ssw0rd!", `@h:6379"`},
		{"https://ada@corp.test:", "with@sign1", "@h/a@b"},
	} {
		table := NewTable([]byte("key"))
		text := c[0] + c[1] + c[2] + " and alone " + c[1]
		got, err := table.Redactor().Redact([]byte(text))
		standIn, _ := table.add([]byte(c[1]))
		if want := strings.ReplaceAll(text, c[1], standIn); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
		if kind := secrets.Find([]byte(text)); kind != "" {
			t.Errorf("the fs door would refuse %s as a %s", text, kind)
		}
	}
}

func TestAPlaceholderInAURLStays(t *testing.T) {
	for _, text := range []string{
		"postgres://user:password@h", "postgres://postgres:postgres@h:5432", "x://u:${DB_PASS_1}@h", "x://u:$DB_PASS_1@h", "x://u:%DB_PASS_1%@h",
		"x://%s:%s@h", "x://u:<password1>@h", "x://u:{{password1}}@h", "http://h:8080/package1@2", "ssh://git@h:22222222", "x://u:1a@h", "x://",
	} {
		if got, err := NewTable([]byte("key")).Redactor().Redact([]byte(text)); err != nil || string(got) != text {
			t.Errorf("%s became %s, %v", text, got, err)
		}
	}
}
