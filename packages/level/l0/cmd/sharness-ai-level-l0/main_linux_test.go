package main

import (
	"os"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Enter()
	os.Exit(m.Run())
}

func TestVectors(t *testing.T) {
	if sandbox.LandlockABI() == 0 {
		testskip.Missing(t, "Landlock")
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	node := newNode()
	doortest.Conform(t, node, "", node.Vectors)
}
