// Package leveltest runs a level's vectors against its node.
package leveltest

import (
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/conformance"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/level"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Run fails the test for each vector that does not hold.
func Run[From, To policy.Body](t *testing.T, c level.Compiler[From, To]) {
	t.Helper()
	d, err := c.Door()
	if err != nil {
		t.Fatal(err)
	}
	suite, err := conformance.Parse(d.Vectors)
	if err != nil {
		t.Fatal(err)
	}
	report, err := conformance.Run(t.Context(), doortest.Start(t, d, doortest.Options{}).App, suite)
	if err != nil || len(report.Results) == 0 {
		t.Fatalf("%d results, error %v", len(report.Results), err)
	}
	for _, r := range report.Results {
		if r.Outcome != conformance.Held {
			t.Errorf("%s: %s: %s", r.Name, r.Outcome, r.Reason)
		}
	}
}
