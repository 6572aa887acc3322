// Package testskip has the only ways to skip a test, so that none is passed over in CI unnoticed.
// It is here because every module may import this one.
package testskip

import (
	"os"
	"testing"
)

// Missing ends a test that lacks something: it is skipped, or with CI=true fails.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal("this test needs " + what)
	}
	t.Skip("this test needs " + what)
}

// OtherMode skips a test that does not apply to the mode, user or system that it is run in.
// Another step of .ci/run must run it.
func OtherMode(t testing.TB, why string) {
	t.Helper()
	t.Skip(why)
}
