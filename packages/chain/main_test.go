package chain_test

import (
	"flag"
	"os"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/standard"
)

// TestMain fixes the seed. Pass -rapid.seed=0 for a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var doors = standard.Vocabularies()
