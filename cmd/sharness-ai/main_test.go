package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// TestMain lets the test binary be the front door, its nodes and its sandboxes.
func TestMain(m *testing.M) {
	sandbox.Enter()
	programs := map[string]func(){}
	for name, node := range bundle {
		programs[name] = func() { node().Main() }
	}
	programs["sharness-ai"] = main
	testscript.Main(m, programs)
}
