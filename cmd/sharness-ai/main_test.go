package main

import (
	"maps"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// TestMain lets the test binary be the front door, its nodes and its sandboxes.
func TestMain(m *testing.M) {
	sandbox.Enter()
	programs := maps.Clone(bundle)
	programs["sharness-ai"] = main
	testscript.Main(m, programs)
}
