package twin

import (
	"os"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
)

func TestVectors(t *testing.T) {
	doortest.Conform(t, Door(), "", Door().Vectors)
	own, err := os.ReadFile("vectors/twin.json")
	if err != nil {
		t.Fatal(err)
	}
	doortest.Conform(t, Door(), "", own)
}

func TestThePrefixCountsTowardsAKey(t *testing.T) {
	path := "/v0/files/" + strings.Repeat(strings.Repeat("x", 199)+"/", 5) + "f"
	for prefix, want := range map[string]int{"short": 201, strings.Repeat("p", 30): 400} {
		b := fsrules.Bucket{Name: "books", Prefix: prefix, Twin: true}
		node := doortest.Start(t, Door(), doortest.Options{Rows: b.Settings()})
		if status, answer := node.Call("PUT", path, "x"); status != want {
			t.Errorf("beneath %s: got %d %s, want %d", prefix, status, answer, want)
		}
		if _, rows := node.Call("GET", "/v0/policy", ""); strings.Contains(rows, "books") {
			t.Errorf("the app is shown the settings: %s", rows)
		}
	}
}
