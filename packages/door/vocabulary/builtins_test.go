package vocabulary_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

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
		return vocabulary.ReadCatalogue(path, nil)
	}
	if targets, err := read(256); err != nil || len(targets) != 256 {
		t.Errorf("at the limit: %d targets, %v", len(targets), err)
	}
	if _, err := read(257); err == nil || !strings.Contains(err.Error(), "more than 256 targets") {
		t.Errorf("past the limit: %v", err)
	}
}
