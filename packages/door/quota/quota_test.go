package quota

import (
	"math/big"
	"testing"
	"time"
)

func TestMemoryIsBounded(t *testing.T) {
	w, now := NewWindow(10), time.Now()
	for range 20_000 {
		now = now.Add(time.Millisecond)
		w.Used(now)
		w.Charge(now, big.NewRat(1, 1))
	}
	if n := len(w.slices); n > slicesPerSpan+2 {
		t.Errorf("%d slices are kept", n)
	}
}

func TestAnExpiredChargeIsNotRefundedAgain(t *testing.T) {
	w, start := NewWindow(10), time.Now()
	refund := w.Charge(start, big.NewRat(3, 1))
	w.Charge(start.Add(5*time.Second), big.NewRat(2, 1))
	later := start.Add(10 * time.Second)
	w.Used(later)
	refund()
	if used := w.Used(later); used.Cmp(big.NewRat(2, 1)) != 0 {
		t.Errorf("%v is used, want 2", used)
	}
}
