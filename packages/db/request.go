package dbdoor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Timeout bounds a transaction, with its wait for others.
const Timeout = 30 * time.Second

// request is the body of a route, or a step of a batch. The contract has checked its shape.
type request struct {
	Op      policy.Op      `json:"op"`
	Table   string         `json:"table"`
	Columns []string       `json:"columns,omitzero"`
	Where   jsontext.Value `json:"where,omitzero"`
	Values  jsontext.Value `json:"values,omitzero"`
	Order   []string       `json:"order,omitzero"`
	Limit   int64          `json:"limit,omitzero"`
	Offset  int64          `json:"offset,omitzero"`
	Define  []definition   `json:"define,omitzero"`
}

func (s *service) single(ctx context.Context, r *door.Request) (door.Reply, error) {
	q := request{Op: r.Op}
	if err := json.Unmarshal(r.JSON, &q); err != nil {
		return door.Reply{}, malformed(err)
	}
	r.Resource = "/" + q.Table
	steps, err := s.execute(ctx, r.Subject, []request{q})
	if err != nil {
		return door.Reply{}, err
	} else if r.Op == dbrules.OpInsert || r.Op == dbrules.OpCreate {
		return reply(http.StatusCreated, steps[0].answer()), nil
	}
	return reply(http.StatusOK, steps[0].answer()), nil
}

func (s *service) batch(ctx context.Context, r *door.Request) (door.Reply, error) {
	var body struct {
		Steps []request `json:"steps"`
	}
	if err := json.Unmarshal(r.JSON, &body); err != nil {
		return door.Reply{}, malformed(err)
	}
	var named []string
	for _, q := range body.Steps {
		named = append(named, fmt.Sprintf("%s /%s", q.Op, q.Table))
	}
	r.Resource = fmt.Sprint(policy.Distinct(named))
	steps, err := s.execute(ctx, r.Subject, body.Steps)
	if err != nil {
		return door.Reply{}, err
	}
	answers := make([][]byte, len(steps))
	for i, step := range steps {
		answers[i] = step.answer()
	}
	return reply(http.StatusOK, fmt.Appendf(nil, `{"results":[%s]}`, bytes.Join(answers, []byte(",")))), nil
}

func malformed(err error) error {
	v := badRequest("the body does not fit the route's schema")
	v.Detail = err.Error()
	return v
}

func reply(status int, text []byte) door.Reply {
	return door.Reply{Status: status, ContentType: "application/json", Body: bytes.NewReader(append(text, '\n')), Size: int64(len(text) + 1)}
}

// execute does all of the requests or none.
func (s *service) execute(ctx context.Context, subject string, requests []request) ([]*step, error) {
	admitted := make([]step, len(requests))
	for i, q := range requests {
		var err error
		admitted[i], err = admit(s.rows[subject], q)
		if len(requests) > 1 {
			admitted[i].place = i + 1
		}
		if err != nil {
			return nil, admitted[i].withStepNumber(err)
		}
	}
	if charges := splitReadCharges(admitted); charges != nil {
		if _, err := s.commit(ctx, subject, charges); err != nil {
			return nil, err
		}
	}
	return s.commit(ctx, subject, admitted)
}

// commit runs steps in one transaction. If one needs approval they are first
// rehearsed, so that the person is asked only about what would pass, with no lock held.
func (s *service) commit(ctx context.Context, subject string, admitted []step) ([]*step, error) {
	access, asks := Reads, false
	for _, step := range admitted {
		access = max(access, step.access())
		asks = asks || slices.ContainsFunc(step.limits, func(l dbrules.TableLimit) bool { return l.Approval })
	}
	var rehearsed []*step
	if asks {
		var err error
		if rehearsed, err = s.attempt(ctx, admitted, access, func(context.Context, Tx, []*step) error { return nil }); err != nil {
			return nil, err
		} else if err := s.approve(ctx, subject, rehearsed); err != nil {
			return nil, err
		}
	}
	return s.attempt(ctx, admitted, access, func(ctx context.Context, tx Tx, steps []*step) error {
		if asks && !slices.EqualFunc(steps, rehearsed, func(a, b *step) bool { return a.changed == b.changed }) {
			return wire.Verdict{Allowed: true, Status: http.StatusConflict, Reason: "the request would now change another number of records than the person approved"}
		}
		return tx.Commit(ctx)
	})
}

func (s *service) attempt(ctx context.Context, admitted []step, access Access, end func(context.Context, Tx, []*step) error) (steps []*step, err error) {
	err = s.within(ctx, access, func(ctx context.Context, tx Tx) error {
		w := &work{ctx: ctx, tx: tx, dialect: s.dialect, tables: map[string]*Table{}, ledgers: map[string]bool{}}
		for _, step := range admitted {
			step.work = w
			if err := step.run(); err != nil {
				return step.withStepNumber(err)
			}
			steps = append(steps, &step)
		}
		return end(ctx, tx, steps)
	})
	return steps, err
}

// withStepNumber says which step of a batch was refused.
func (s *step) withStepNumber(err error) error {
	v, ok := errors.AsType[wire.Verdict](err)
	if !ok || s.place == 0 {
		return err
	}
	v.Reason = fmt.Sprintf("step %d: %s; no step was carried out", s.place, v.Reason)
	return v
}
