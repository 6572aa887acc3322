package policy_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

func mustParse(t testing.TB, name, text string) *policy.Document {
	t.Helper()
	doc, err := policy.Parse(name, []byte(text), doors...)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func wantRefusal(t testing.TB, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[*policy.Error](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("got %T %v, want a *policy.Error with %q", err, err, want)
	}
}

func testdata(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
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

// refusesEdits shows that a file of testdata is accepted, and refused after each edit.
func refusesEdits(t *testing.T, name string, edits []edit) {
	valid := testdata(t, name)
	mustParse(t, name, valid)
	for _, e := range edits {
		t.Run(e.want, func(t *testing.T) {
			if !strings.Contains(valid, e.old) {
				t.Fatalf("%s has no %q", name, e.old)
			}
			_, err := policy.Parse(name, []byte(strings.Replace(valid, e.old, e.new, 1)), doors...)
			wantRefusal(t, err, e.want)
		})
	}
}

func parseError(name, text string) error {
	_, err := policy.Parse(name, []byte(text), doors...)
	return err
}
