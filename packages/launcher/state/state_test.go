package state_test

import (
	"testing"

	"github.com/sharness-ai/sharness-go/packages/launcher/state"
	"github.com/sharness-ai/sharness-go/packages/policy"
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

func TestAPolicyFileNeedsVouchingOnlyIfItChangedWhileExposed(t *testing.T) {
	const file, first, second, third = "/w/p.json", "sha256:1", "sha256:2", "sha256:3"
	dir := state.Dir(t.TempDir())
	expect := func(hash policy.Hash, want bool, when string) {
		t.Helper()
		if changed, err := dir.Changed(file, hash); err != nil || changed != want {
			t.Errorf("%s: changed is %v, error %v", when, changed, err)
		}
	}
	expect(first, false, "before any launch")
	must(t, dir.Expose(file, "killed", first))
	must(t, dir.Expose(file, "running", first))
	must(t, dir.Expose(file, "clean", first))
	dir.Unexpose(file, "clean")
	expect(first, false, "unchanged")
	expect(second, true, "changed while other sessions could write it")
	must(t, dir.Accept(file, second, func(session string) bool { return session == "running" }))
	expect(second, false, "vouched for")
	expect(third, true, "changed again while a session still runs")
	dir.Unexpose(file, "running")
	expect(third, false, "edited after every session has ended")
}
