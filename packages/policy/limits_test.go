package policy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestAManifestHasUpTo32Doors(t *testing.T) {
	manifest := func(n int) string {
		hash, doors := "sha256:"+strings.Repeat("a", 64), make([]string, n)
		for i := range doors {
			doors[i] = fmt.Sprintf(`{"name":"sharness.door%d","exec":"door","accepts":%q,"emits":%[2]q,"mode":"live","rows":[]}`, i, hash)
		}
		return `{"pbp":1,"level":2,"id":"app","app":{"rows":[]},"edges":[],"doors":[` + strings.Join(doors, ",") + `]}`
	}
	mustParse(t, "manifest.json", manifest(32))
	wantRefusal(t, parseError("manifest.json", manifest(33)), "more than 32 doors")
}

func TestACatalogueHasUpTo256Targets(t *testing.T) {
	read := func(n int) ([]policy.Target, error) {
		hash, targets := "sha256:"+strings.Repeat("a", 64), make([]string, n)
		for i := range targets {
			targets[i] = fmt.Sprintf(`{"name":"sharness.door%d","exec":"sharness-ai-door","accepts":%q,"emits":%[2]q,"mode":"live"}`, i, hash)
		}
		path := filepath.Join(t.TempDir(), "catalogue.json")
		if err := os.WriteFile(path, []byte(`{"pbp":1,"targets":[`+strings.Join(targets, ",")+`]}`), 0o600); err != nil {
			t.Fatal(err)
		}
		return vocabulary.ReadCatalogue(path, doors)
	}
	if targets, err := read(256); err != nil || len(targets) != 256 {
		t.Errorf("at the limit: %d targets, %v", len(targets), err)
	}
	_, err := read(257)
	wantRefusal(t, err, "more than 256 targets")
}
