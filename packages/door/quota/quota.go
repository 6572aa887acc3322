// Package quota adds up what has been spent in a sliding span of time.
package quota

import (
	"math/big"
	"time"
)

// slicesPerSpan bounds a window's memory. Charges within one slice of its span are
// kept together and expire with the last of them, which errs towards refusing.
const slicesPerSpan = 1024

// Window is an exact sum of charges. Its user locks it, so that a request's charges
// to several windows can be one step.
type Window struct {
	span   time.Duration
	used   big.Rat
	slices []*slice
}

type slice struct {
	first, last time.Time
	amount      big.Rat
	expired     bool
}

// NewWindow returns a window over the last seconds or, for 0, the whole session.
func NewWindow(seconds int64) *Window {
	const century = 100 * 365 * 24 * 3600 // more would overflow a Duration
	return &Window{span: time.Duration(min(seconds, century)) * time.Second}
}

// Used returns the sum of the charges that have not expired.
func (w *Window) Used(now time.Time) *big.Rat {
	for w.span > 0 && len(w.slices) > 0 && now.Sub(w.slices[0].last) >= w.span {
		w.used.Sub(&w.used, &w.slices[0].amount)
		w.slices[0].expired = true
		w.slices = w.slices[1:]
	}
	return new(big.Rat).Set(&w.used)
}

// Charge adds an amount, and returns a function that takes it back.
func (w *Window) Charge(now time.Time, amount *big.Rat) (refund func()) {
	if n := len(w.slices); n == 0 || w.span > 0 && now.Sub(w.slices[n-1].first) >= w.span/slicesPerSpan {
		w.slices = append(w.slices, &slice{first: now})
	}
	s := w.slices[len(w.slices)-1]
	s.last = now
	s.amount.Add(&s.amount, amount)
	w.used.Add(&w.used, amount)
	return func() {
		if !s.expired {
			s.amount.Sub(&s.amount, amount)
			w.used.Sub(&w.used, amount)
		}
	}
}
