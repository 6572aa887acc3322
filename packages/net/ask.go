package netdoor

import (
	"context"
	"net/http"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// askSeconds leaves the person time to find another terminal.
const askSeconds = 120

// asker puts connections to the person. Those that wait for one site share a question.
type asker struct {
	ask func(context.Context, approval.Question) bool
	// turns keeps a burst within what a node may have open.
	turns chan struct{}

	mu   sync.Mutex
	open map[approval.Question]*question
}

// question is open until it is answered, or no connection waits for it.
type question struct {
	waiting  int
	withdraw context.CancelFunc
	answered chan struct{}
	yes      bool
}

func newAsker(ask func(context.Context, approval.Question) bool) *asker {
	return &asker{ask: ask, turns: make(chan struct{}, approval.MaxPending-1), open: map[approval.Question]*question{}}
}

// obtain returns a grant that allows the site, after asking if a row says to. Until
// then the name is neither resolved nor dialled. The op is for the hint.
func (a *asker) obtain(ctx context.Context, subject string, table *sitetable.Table, grant sitetable.Grant, op policy.Op) (sitetable.Grant, *refusal) {
	approved := table.Approved(grant)
	switch {
	case grant.Allowed():
		return grant, nil
	case !approved.Allowed() || a.ask == nil:
		return grant, noRow(grant, op)
	case a.wait(ctx, approval.Question{Subject: subject, Op: policy.OpConnect, Resource: grant.Resource(), Row: approved.Row(), Seconds: askSeconds, Recurring: true}):
		return approved, nil
	}
	return grant, &refusal{status: http.StatusForbidden, reason: grant.Resource() + " was not approved", row: approved.Row(), hint: grant.Host.Hint(grant.Port, op)}
}

// obtain settles whether the current site is allowed.
func (c *clientConn) obtain(op policy.Op) (no *refusal) {
	c.grant, no = c.asker.obtain(c.ctx, c.subject, c.table, c.grant, op)
	return no
}

func (a *asker) wait(ctx context.Context, text approval.Question) bool {
	q := a.join(text)
	defer a.leave(text, q)
	select {
	case <-q.answered:
		return q.yes
	case <-ctx.Done():
		return false
	}
}

func (a *asker) join(text approval.Question) *question {
	a.mu.Lock()
	defer a.mu.Unlock()
	q := a.open[text]
	if q == nil {
		ctx, withdraw := context.WithCancel(context.Background())
		q = &question{withdraw: withdraw, answered: make(chan struct{})}
		a.open[text] = q
		go a.put(ctx, text, q)
	}
	q.waiting++
	return q
}

func (a *asker) put(ctx context.Context, text approval.Question, q *question) {
	select {
	case a.turns <- struct{}{}:
		q.yes = a.ask(ctx, text)
		<-a.turns
	case <-ctx.Done():
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.open[text] == q { // a later connection does not get this answer
		delete(a.open, text)
	}
	close(q.answered)
}

func (a *asker) leave(text approval.Question, q *question) {
	a.mu.Lock()
	defer a.mu.Unlock()
	q.waiting--
	if q.waiting > 0 {
		return
	}
	q.withdraw()
	if a.open[text] == q {
		delete(a.open, text)
	}
}
