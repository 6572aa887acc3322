package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestCommittedContractsAreCurrent(t *testing.T) {
	files, err := contracts()
	if err != nil || len(files) != 11 {
		t.Fatalf("%d files, error %v", len(files), err)
	}
	for name, want := range files {
		if have, err := os.ReadFile(filepath.Join("../../packages/level", name)); err != nil || !bytes.Equal(have, want) {
			t.Errorf("%s is out of date; run make generate (%v)", name, err)
		}
	}
}
