package chain_test

import (
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

const vectorsFile = "../../vectors/chains.json"

var update = flag.Bool("update", false, "rewrite the hashes in vectors/chains.json")

// People pin these hashes, so a change to a profile or a compiler that moves one
// must be deliberate.
func TestChainVectors(t *testing.T) {
	var file struct {
		PBP    int `json:"pbp"`
		Chains []struct {
			Name     string         `json:"name"`
			Document jsontext.Value `json:"document"`
			Hashes   []policy.Hash  `json:"hashes"`
		} `json:"chains"`
	}
	text, err := os.ReadFile(vectorsFile)
	if err != nil || json.Unmarshal(text, &file) != nil || len(file.Chains) == 0 {
		t.Fatal("no vectors:", err)
	}
	for i, v := range file.Chains {
		got := hashes(mustCompile(t, string(v.Document)))
		if !slices.Equal(got, v.Hashes) && !*update {
			t.Errorf("%s: got %v; if that is meant, run this test with -update", v.Name, got)
		}
		file.Chains[i].Hashes = got
	}
	if *update {
		text, err := json.Marshal(file, jsontext.WithIndent("  "))
		if err != nil || os.WriteFile(vectorsFile, append(text, '\n'), 0o644) != nil {
			t.Fatal("cannot write the vectors:", err)
		}
	}
}
