package doortest

import (
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/conformance"
)

// Conform starts d at root with a suite's rows, and fails the test for each vector
// that does not hold.
func Conform(t testing.TB, d door.Door, root string, vectors []byte) {
	t.Helper()
	suite, err := conformance.Parse(vectors)
	must(t, err)
	node := Start(t, d, Options{Root: root, Rows: suite.Policy().Rows})
	report, err := conformance.Run(t.Context(), node.App, suite)
	must(t, err)
	AllHeld(t, report)
}

// AllHeld fails the test for each result that did not hold.
func AllHeld(t testing.TB, report conformance.Report) {
	t.Helper()
	for _, result := range report.Results {
		if result.Outcome != conformance.Held {
			t.Errorf("%s: %s: %s", result.Outcome, result.Name, result.Reason)
		}
	}
}
