package rules

import (
	"context"
	"math/big"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/quota"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// budget is a row's calls or tokens.
type budget struct {
	row           policy.Row
	max, reserved int64
	window        *quota.Window
}

// ledger makes a call's charges to several budgets one step.
type ledger struct {
	mu      sync.Mutex
	budgets []*budget
	// settled is closed, and replaced, whenever a call has ended.
	settled chan struct{}
}

func (l *ledger) add(row policy.Row) {
	var most, seconds int64
	switch row.Op {
	case llmrules.OpCalls:
		most, seconds = row.Where.Count.Max, row.Where.Count.Seconds
	case llmrules.OpTokens:
		most, seconds = row.Where.Total.Max, row.Where.Total.Seconds
	default:
		return
	}
	l.budgets = append(l.budgets, &budget{row: row, max: most, window: quota.NewWindow(seconds)})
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
	now, shares := time.Now(), map[*budget]int64{}
	for _, b := range l.budgets {
		if !policy.Within(lane, b.row.Resource) {
			continue
		}
		if used := b.window.Used(now).Num(); used.Cmp(big.NewInt(b.max)) >= 0 {
			return nil, nil, wire.Deny(b.row.String(), "the budget is spent: %d of %d %s", used, b.max, b.row.Op)
		} else if used.Int64()+b.reserved >= b.max {
			wait = l.settled
		}
		shares[b] = b.max
		if most > 0 {
			shares[b] = min(most, b.max)
		}
	}
	if wait != nil {
		return nil, wait, nil
	}
	for b, share := range shares {
		if b.row.Op == llmrules.OpTokens {
			b.reserved += share
		} else {
			b.window.Charge(now, big.NewRat(1, 1))
			delete(shares, b)
		}
	}
	return func(tokens int64) { l.settle(shares, tokens) }, nil, nil
}

func (l *ledger) settle(shares map[*budget]int64, tokens int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for b, share := range shares {
		b.reserved -= share
		b.window.Charge(time.Now(), big.NewRat(tokens, 1))
	}
	if len(shares) > 0 {
		close(l.settled)
		l.settled = make(chan struct{})
	}
}
