package main

import (
	"path/filepath"
	"testing"
)

func TestCommittedContractsAreCurrent(t *testing.T) {
	files, err := contracts()
	if err != nil || len(files) != 11 {
		t.Fatalf("%d files, error %v", len(files), err)
	}
	for name, want := range files {
		if !holds(filepath.Join("../../packages/level", name), want) {
			t.Errorf("%s is out of date; run make generate", name)
		}
	}
}
