package wire_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestReadDoorPolicy(t *testing.T) {
	const text = "pbp: 1\nid: notes\nrows:\n  - {resource: /notes, op: '*', where: {max_bytes: 100}}\n"
	p, hash, err := wire.ReadDoorPolicy(tempFile(t, "rows.yaml", text))
	if err != nil || len(p.Rows) != 1 || p.Rows[0].String() != `* /notes where {"max_bytes":100}` {
		t.Fatalf("got %+v, %v", p, err)
	}
	want, err := policy.HashJSON([]byte(`{"pbp":1,"id":"notes","rows":[{"resource":"/notes","op":"*","where":{"max_bytes":100}}]}`))
	if err != nil || hash != want {
		t.Errorf("the hash is %s, want %s (%v)", hash, want, err)
	}
	_, _, err = wire.ReadDoorPolicy(tempFile(t, "rows.yaml", strings.Replace(text, "max_bytes", "maxbytes", 1)))
	wantRefusal(t, err, `rows.yaml:4: rows[0].where.maxbytes: unknown key "maxbytes"; the nearest valid key is "max_bytes"`)
	_, _, err = wire.ReadDoorPolicy(tempFile(t, "rows.yaml", "pbp: 1\nid: notes\n"))
	wantRefusal(t, err, "rows: is required")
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
