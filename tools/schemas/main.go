// Schemas writes each level's ACCEPTS.json and EMITS.json from the document
// types of the policy module, so that the two cannot drift apart. It also writes
// the schema for editors, with the sentences in descriptions.json.
//
//	go run ./tools/schemas packages/level
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: schemas FOLDER")
		os.Exit(2)
	}
	files, err := contracts()
	for name, text := range files {
		if path := filepath.Join(os.Args[1], name); err == nil && !holds(path, text) {
			err = os.WriteFile(path, text, 0o644)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "schemas:", err)
		os.Exit(1)
	}
}

// holds reports whether a file has the same JSON, in whatever order. Then it has the same hash, and is left as it is.
func holds(path string, text []byte) bool {
	have, _ := os.ReadFile(path) // a missing file has no hash
	old, _ := policy.HashJSON(have)
	hash, err := policy.HashJSON(text)
	return err == nil && hash == old
}
