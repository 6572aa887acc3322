package launcher

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
)

func TestASessionKeepsAHundredRefusals(t *testing.T) {
	log, err := audit.Create(filepath.Join(t.TempDir(), "audit.jsonl"), audit.Header{})
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close(0)
	s := &session{log: log, seen: map[string]bool{}}
	for n := 1; n <= 101; n++ {
		s.record(audit.Entry{Role: "fs/disk", Resource: fmt.Sprint("/", n)})
		if len(s.refused) != min(n, 100) {
			t.Fatalf("it keeps %d of %d", len(s.refused), n)
		}
	}
}
