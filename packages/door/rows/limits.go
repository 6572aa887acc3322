package rows

import (
	"fmt"
	"math/big"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/quota"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// limit is a row's count or total.
type limit struct {
	text   string
	max    *big.Rat
	amount func(Effect, *Facts) (*big.Rat, error)
	window *quota.Window // guarded by the ledger
}

func newLimit(most, seconds int64, unit string) *limit {
	l := &limit{text: fmt.Sprintf("%d %s in this session", most, unit), max: big.NewRat(most, 1), window: quota.NewWindow(seconds)}
	if seconds > 0 {
		l.text = fmt.Sprintf("%d %s in %d seconds", most, unit, seconds)
	}
	return l
}

func newCount(c policy.Count) *limit {
	l := newLimit(c.Max, c.Seconds, "requests")
	l.amount = func(Effect, *Facts) (*big.Rat, error) { return big.NewRat(1, 1), nil }
	return l
}

func newTotal(t policy.Total) *limit {
	if t.Field == "" {
		l := newLimit(t.Max, t.Seconds, "bytes")
		l.amount = func(_ Effect, f *Facts) (*big.Rat, error) { return big.NewRat(sizeOf(f.Body), 1), nil }
		return l
	}
	l := newLimit(t.Max, t.Seconds, "of "+t.Field)
	l.amount = func(effect Effect, f *Facts) (*big.Rat, error) {
		numbers, err := f.numbers(effect, t.Field)
		sum := new(big.Rat)
		for _, n := range numbers {
			if n.Sign() < 0 {
				return nil, refuse("%s is negative, which would lower the total", t.Field)
			}
			sum.Add(sum, n)
		}
		return sum, err
	}
	return l
}

// cost is what a request would add to one limit.
type cost struct {
	rule   *rule
	limit  *limit
	amount *big.Rat
	refund func()
}

// ledger makes a request's charges to several limits one step.
type ledger struct{ mu sync.Mutex }

// spend charges every cost, or none if one does not fit.
func (l *ledger) spend(costs []cost) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	for _, c := range costs {
		if new(big.Rat).Add(c.limit.window.Used(now), c.amount).Cmp(c.limit.max) > 0 {
			return c.rule.verdict(refuse("this would pass the limit of %s", c.limit.text))
		}
	}
	for i, c := range costs {
		costs[i].refund = c.limit.window.Charge(now, c.amount)
	}
	return nil
}

// refund undoes spend, for a request that was not carried out.
func (l *ledger) refund(costs []cost) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range costs {
		c.refund()
	}
}
