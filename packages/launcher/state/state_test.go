package state_test

import (
	"testing"

	"github.com/sharness-ai/sharness-go/packages/launcher/state"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWritten(t *testing.T) {
	dir := state.Dir(t.TempDir())
	before := dir.Written("/w")
	must(t, dir.MarkWritten("/w"))
	if before || !dir.Written("/w") || dir.Written("/w2") {
		t.Error("only the marked path is written, and only once it is marked")
	}
}
