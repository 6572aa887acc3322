package rows

import (
	"fmt"
	"math/big"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// slicesPerSpan bounds a quota's memory. Charges within one slice of its span are
// kept together and expire with the last of them, which errs towards refusing.
const slicesPerSpan = 1024

// quota is a count or a total over a sliding span.
type quota struct {
	limit  string
	max    *big.Rat
	span   time.Duration // 0 is the whole session
	amount func(Effect, *Facts) (*big.Rat, error)

	// These are guarded by the ledger.
	used    big.Rat
	charges []*charge
}

type charge struct {
	first, last time.Time
	amount      big.Rat
	expired     bool
}

func newQuota(most, seconds int64, unit string) *quota {
	q := &quota{limit: fmt.Sprintf("%d %s in this session", most, unit), max: big.NewRat(most, 1)}
	if seconds > 0 {
		const century = 100 * 365 * 24 * 3600 // more would overflow a Duration
		q.limit = fmt.Sprintf("%d %s in %d seconds", most, unit, seconds)
		q.span = time.Duration(min(seconds, century)) * time.Second
	}
	return q
}

func newCount(c policy.Count) *quota {
	q := newQuota(c.Max, c.Seconds, "requests")
	q.amount = func(Effect, *Facts) (*big.Rat, error) { return big.NewRat(1, 1), nil }
	return q
}

func newTotal(t policy.Total) *quota {
	if t.Field == "" {
		q := newQuota(t.Max, t.Seconds, "bytes")
		q.amount = func(_ Effect, f *Facts) (*big.Rat, error) { return big.NewRat(sizeOf(f.Body), 1), nil }
		return q
	}
	q := newQuota(t.Max, t.Seconds, "of "+t.Field)
	q.amount = func(effect Effect, f *Facts) (*big.Rat, error) {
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
	return q
}

func (q *quota) expire(now time.Time) {
	for q.span > 0 && len(q.charges) > 0 && now.Sub(q.charges[0].last) >= q.span {
		q.used.Sub(&q.used, &q.charges[0].amount)
		q.charges[0].expired = true
		q.charges = q.charges[1:]
	}
}

func (q *quota) add(now time.Time, amount *big.Rat) *charge {
	if n := len(q.charges); n == 0 || q.span > 0 && now.Sub(q.charges[n-1].first) >= q.span/slicesPerSpan {
		q.charges = append(q.charges, &charge{first: now})
	}
	c := q.charges[len(q.charges)-1]
	c.last = now
	c.amount.Add(&c.amount, amount)
	q.used.Add(&q.used, amount)
	return c
}

// cost is what a request would add to one quota.
type cost struct {
	rule   *rule
	quota  *quota
	amount *big.Rat
	charge *charge
}

// ledger makes a request's charges to several quotas one step.
type ledger struct{ mu sync.Mutex }

// spend charges every cost, or none if one does not fit.
func (l *ledger) spend(costs []cost) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	for _, c := range costs {
		c.quota.expire(now)
		if new(big.Rat).Add(&c.quota.used, c.amount).Cmp(c.quota.max) > 0 {
			return c.rule.verdict(refuse("this would pass the limit of %s", c.quota.limit))
		}
	}
	for i, c := range costs {
		costs[i].charge = c.quota.add(now, c.amount)
	}
	return nil
}

// refund undoes spend, for a request that was not carried out.
func (l *ledger) refund(costs []cost) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range costs {
		if !c.charge.expired {
			c.charge.amount.Sub(&c.charge.amount, c.amount)
			c.quota.used.Sub(&c.quota.used, c.amount)
		}
	}
}
