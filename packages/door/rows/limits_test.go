package rows

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestQuotasHoldUnderConcurrentRequests(t *testing.T) {
	for conditions, want := range map[string]int64{
		`"count":{"max":37}`: 37, `"total":{"max":90}`: 10, `"total":{"field":"n","max":2}`: 20, `"count":{"max":50},"total":{"max":45}`: 5,
	} {
		set := where(t, "*", conditions, nil)
		var done atomic.Int64
		var wg sync.WaitGroup
		for range 300 {
			wg.Go(func() {
				if (&request{"append", "", `{"n":0.1}`}).try(t, set) == "" {
					done.Add(1)
				}
			})
		}
		wg.Wait()
		if done.Load() != want {
			t.Errorf("%s let %d through, want %d", conditions, done.Load(), want)
		}
	}
}

func TestTheSpanSlides(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set, start := where(t, "*", `"count":{"max":2,"seconds":60}`, nil), time.Now()
		for _, step := range []struct {
			second  int
			allowed bool
		}{{0, true}, {50, true}, {59, false}, {60, true}, {61, false}, {109, false}, {110, true}} {
			time.Sleep(time.Until(start.Add(time.Duration(step.second) * time.Second)))
			if got := (&request{op: "write"}).try(t, set); (got == "") != step.allowed {
				t.Errorf("at second %d: %q", step.second, got)
			}
		}
	})
}

func TestAFailedRequestCostsNothing(t *testing.T) {
	set, r, broken := where(t, "*", `"count":{"max":1}`, nil), &request{op: "write"}, errors.New("broken")
	m, _ := set.Admit("app", "write", "/d/f")
	if err := m.Decide(t.Context(), r.act(func() error { return broken })); !errors.Is(err, broken) {
		t.Fatal(err)
	}
	if r.try(t, set) != "" || r.try(t, set) == "" {
		t.Error("the count is not 1 after a failure")
	}
}
