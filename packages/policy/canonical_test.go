package policy_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

type vector struct{ Name, Input, Canonical, Hash, Error string }

func vectors(t testing.TB, name string) []vector {
	t.Helper()
	var file struct{ Cases []vector }
	text, err := os.ReadFile("../../vectors/" + name)
	if err == nil {
		err = json.Unmarshal(text, &file)
	}
	if err != nil || len(file.Cases) == 0 {
		t.Fatalf("no vectors in %s: %v", name, err)
	}
	return file.Cases
}

func TestCanonicalVectors(t *testing.T) {
	for _, v := range vectors(t, "canonical.json") {
		t.Run(v.Name, func(t *testing.T) {
			if got, err := policy.Canonical([]byte(v.Input)); err != nil || string(got) != v.Canonical {
				t.Errorf("Canonical = %q, %v; want %q", got, err, v.Canonical)
			}
			if got, err := policy.HashJSON([]byte(v.Input)); err != nil || string(got) != v.Hash {
				t.Errorf("HashJSON = %s, %v; want %s", got, err, v.Hash)
			}
			if strings.Contains(v.Input, `"pbp"`) {
				if got := mustParse(t, "p.json", v.Input).Hash(); string(got) != v.Hash {
					t.Errorf("the document's hash is %s, want %s", got, v.Hash)
				}
			}
		})
	}
}

func TestRefusedVectors(t *testing.T) {
	wording := map[string]string{
		"fraction": "fraction or an exponent", "range": "beyond 2^53-1", "surrogate": "surrogate",
		"repeated-key": "repeated", "not-object": "must be an object", "empty": "is empty",
		"trailing": "follows the end", "depth": "levels deep", "syntax": "invalid JSON",
	}
	for _, v := range vectors(t, "canonical-refused.json") {
		t.Run(v.Name, func(t *testing.T) {
			want, ok := wording[v.Error]
			if !ok {
				t.Fatalf("unknown kind of error %q", v.Error)
			}
			for entry, err := range readEveryWay(t, "p.json", v.Input) {
				t.Run(entry, func(t *testing.T) { wantRefusal(t, err, want) })
			}
			_, err := policy.HashJSON([]byte(v.Input))
			wantRefusal(t, err, want)
		})
	}
}

// readEveryWay returns the error of each function that reads a file's bytes.
func readEveryWay(t *testing.T, name, text string) map[string]error {
	path, errs := tempFile(t, name, text), map[string]error{}
	_, errs["Parse"] = policy.Parse(name, []byte(text), doors...)
	_, errs["ReadFile"] = policy.ReadFile(path)
	_, errs["ReadChecked"] = policy.ReadChecked(path, new(policy.Profile), doors)
	return errs
}

func TestSizeLimit(t *testing.T) {
	for name, start := range map[string]string{
		"plain.json": `{"pbp":1,"id":"a"}`, "bom.json": "\ufeff" + `{"pbp":1,"id":"a"}`, "p.yaml": "pbp: 1\nid: a\n",
	} {
		t.Run(name, func(t *testing.T) {
			full := start + strings.Repeat(" ", policy.MaxBytes-len(start))
			mustParse(t, name, full)
			for entry, err := range readEveryWay(t, name, full+" ") {
				t.Run(entry, func(t *testing.T) { wantRefusal(t, err, "larger than 1 MiB") })
			}
		})
	}
}

func TestHashValid(t *testing.T) {
	digits := strings.Repeat("0123456789abcdef", 4)
	for text, want := range map[string]bool{
		"sha256:" + digits: true, digits: false, "sha256:" + digits[1:]: false, "sha256:" + digits + "0": false,
		"sha256:" + strings.ToUpper(digits): false, "sha256:" + digits[:30] + "g" + digits[31:]: false, "": false,
	} {
		if policy.Hash(text).Valid() != want {
			t.Errorf("Hash(%q).Valid() is not %v", text, want)
		}
	}
}
