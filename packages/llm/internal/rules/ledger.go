package rules

import (
	"context"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// slicesPerSpan bounds a quota's memory. Charges within one slice of its span expire together.
const slicesPerSpan = 1024

// quota is a row's calls or tokens, over a sliding span or the whole session.
type quota struct {
	row            policy.Row
	max            int64
	span           time.Duration
	used, reserved int64
	charges        []charge
}

type charge struct {
	first, last time.Time
	amount      int64
}

func (q *quota) expire(now time.Time) {
	for q.span > 0 && len(q.charges) > 0 && now.Sub(q.charges[0].last) >= q.span {
		q.used, q.charges = q.used-q.charges[0].amount, q.charges[1:]
	}
}

func (q *quota) spend(now time.Time, amount int64) {
	if n := len(q.charges); n == 0 || q.span > 0 && now.Sub(q.charges[n-1].first) >= q.span/slicesPerSpan {
		q.charges = append(q.charges, charge{first: now})
	}
	c := &q.charges[len(q.charges)-1]
	c.last, c.amount, q.used = now, c.amount+amount, q.used+amount
}

// ledger makes a call's charges to several quotas one step.
type ledger struct {
	mu     sync.Mutex
	quotas []*quota
	// settled is closed, and replaced, whenever a call has ended.
	settled chan struct{}
}

func (l *ledger) add(row policy.Row) {
	const century = 100 * 365 * 24 * 3600 // more would overflow a Duration
	var most, seconds int64
	switch row.Op {
	case policy.OpCalls:
		most, seconds = row.Where.Count.Max, row.Where.Count.Seconds
	case policy.OpTokens:
		most, seconds = row.Where.Total.Max, row.Where.Total.Seconds
	default:
		return
	}
	l.quotas = append(l.quotas, &quota{row: row, max: most, span: time.Duration(min(seconds, century)) * time.Second})
	l.settled = make(chan struct{})
}

// Admit counts a call, and sets aside the most that it can cost; 0 means that
// there is no telling. A call waits while those in flight could spend the rest of
// a budget, so calls at once overspend by no more than calls in turn: by one call.
// settle must be called once, with the cost.
func (s *Set) Admit(ctx context.Context, lane string, most int64) (settle func(tokens int64), _ error) {
	for {
		settle, wait, err := s.ledger.try(lane, most)
		if wait == nil {
			return settle, err
		}
		select {
		case <-wait:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (l *ledger) try(lane string, most int64) (settle func(int64), wait <-chan struct{}, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, shares := time.Now(), map[*quota]int64{}
	for _, q := range l.quotas {
		if !policy.Within(lane, q.row.Resource) {
			continue
		}
		if q.expire(now); q.used >= q.max {
			return nil, nil, wire.Deny(q.row.String(), "the budget is spent: %d of %d %s", q.used, q.max, q.row.Op)
		} else if q.used+q.reserved >= q.max {
			wait = l.settled
		}
		if shares[q] = q.max; most > 0 {
			shares[q] = min(most, q.max)
		}
	}
	if wait != nil {
		return nil, wait, nil
	}
	for q, share := range shares {
		if q.row.Op == policy.OpTokens {
			q.reserved += share
		} else {
			q.spend(now, 1)
			delete(shares, q)
		}
	}
	return func(tokens int64) { l.settle(shares, tokens) }, nil, nil
}

func (l *ledger) settle(shares map[*quota]int64, tokens int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for q, share := range shares {
		q.reserved -= share
		q.spend(time.Now(), tokens)
	}
	if len(shares) > 0 {
		close(l.settled)
		l.settled = make(chan struct{})
	}
}
