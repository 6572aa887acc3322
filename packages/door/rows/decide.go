package rows

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// Act is a request that a door is ready to carry out.
type Act struct {
	// Lock keeps the resource still from Inspect to Do. It is not held while the
	// person is asked.
	Lock sync.Locker
	// Inspect is called again after an approval, since the resource may have changed.
	Inspect func() (Facts, error)
	// Do must change nothing if it fails: its counts are then refunded.
	Do func() error
	// Again, if set, is asked after a failure whether to inspect and judge afresh,
	// as when another process has changed the resource. An approval still stands.
	Again func(error) bool
}

// ErrUnsure is wrapped by a Do that may have taken effect. Its counts stay spent.
var ErrUnsure = errors.New("the change may or may not have been made")

// Screen refuses a body as soon as it has grown to size or shown a secret.
func (m Match) Screen(size int64, secret string) error {
	for _, r := range m.rules {
		if secret != "" && r.where.RefuseSecrets {
			return wire.Deny(r.name, "the content holds a secret: %s", secret)
		}
		if most := r.where.MaxBytes; most != nil && r.judged&m.effect != 0 && size > *most {
			return wire.Deny(r.name, "the resource would have more than %d bytes", *most)
		}
	}
	return nil
}

// Precheck holds the request's rows to one check alone, and charges nothing. It is
// for a caller that must answer before there is a body.
func (m Match) Precheck(check Check, f Facts) error {
	for _, r := range m.rules {
		if r.judged&m.effect == 0 {
			continue
		}
		if err := check(r.where, m.effect, &f); err != nil {
			return r.verdict(err)
		}
	}
	return nil
}

// Decide carries out the act if every row holds, and the person agrees where one
// asks for that.
func (m Match) Decide(ctx context.Context, act Act) error {
	var asking []*rule
	for _, r := range m.rules {
		if r.where.Approval && r.judged&m.effect != 0 {
			asking = append(asking, r)
		}
	}
	if asking != nil {
		if err := m.approve(ctx, act, asking); err != nil {
			return err
		}
	}
	return m.attempt(act, func(*Facts) (bool, error) { return true, act.Do() })
}

// approve asks only about a request that would otherwise pass.
func (m Match) approve(ctx context.Context, act Act, asking []*rule) error {
	q := approval.Question{Subject: m.subject, Op: m.op, Resource: m.resource}
	err := m.attempt(act, func(f *Facts) (_ bool, err error) {
		q.Detail, err = f.describe(m.effect)
		return false, err
	})
	if err != nil {
		return err
	}
	for _, r := range asking {
		q.Row, q.Seconds = r.name, r.where.ApprovalSeconds
		if m.set.ask == nil || !m.set.ask(ctx, q) {
			return wire.Deny(r.name, "the person did not approve this").WithHint("they answer with `sharness-ai approve` while the request waits")
		}
	}
	return nil
}

// attempt calls then if the rows hold, and keeps the charges if it reports a deed.
func (m Match) attempt(act Act, then func(*Facts) (done bool, err error)) error {
	for {
		if err := m.attemptOnce(act, then); err == nil || act.Again == nil || !act.Again(err) {
			return err
		}
	}
}

func (m Match) attemptOnce(act Act, then func(*Facts) (done bool, err error)) error {
	if m.set == nil {
		return wire.Verdict{} // the request was not admitted
	}
	act.Lock.Lock()
	defer act.Lock.Unlock()
	facts, err := act.Inspect()
	if err != nil {
		return err
	}
	costs, err := m.check(&facts)
	if err == nil {
		err = m.set.ledger.spend(costs)
	}
	if err != nil {
		return err
	}
	done, err := then(&facts)
	if !done || err != nil && !errors.Is(err, ErrUnsure) {
		m.set.ledger.refund(costs)
	}
	return err
}

func (m Match) check(f *Facts) (costs []cost, _ error) {
	if err := m.Screen(f.sizeAfter(m.effect), f.Secret); err != nil {
		return nil, err
	}
	if f.Executable && !slices.ContainsFunc(m.rules, func(r *rule) bool { return r.where.Executable }) {
		return nil, wire.Deny("built-in: no executables", "no row lets %s be executable", m.resource).
			WithHint(`add "executable": true to a row that covers it`)
	}
	for _, r := range m.rules {
		if r.judged&m.effect == 0 {
			continue
		}
		if own := m.set.own.Check; own != nil {
			if err := own(r.where, m.effect, f); err != nil {
				return nil, r.verdict(err)
			}
		}
		if err := r.checkRecords(m.effect, f); err != nil {
			return nil, r.verdict(err)
		}
		for _, l := range r.limits {
			amount, err := l.amount(m.effect, f)
			if err != nil {
				return nil, r.verdict(err)
			}
			costs = append(costs, cost{rule: r, limit: l, amount: amount})
		}
	}
	return costs, nil
}

// verdict gives a refusal its row. Any other error passes through.
func (r *rule) verdict(err error) error {
	no, ok := errors.AsType[Refusal](err)
	if !ok {
		return err
	}
	v := wire.Deny(r.name, "%s", no.Reason)
	v.Hint, v.Detail = no.Hint, no.Detail
	return v
}
