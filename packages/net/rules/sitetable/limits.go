package sitetable

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/door/rows"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// limit is one row's size and counts, held by the kit's rows.
type limit struct {
	row   string
	sized bool
	// head is charged once for each request, and body for each piece of a body.
	head, body rows.Match
}

func newLimit(row string, w policy.Where) (*limit, error) {
	if w.MaxBytes == nil && w.Count == nil && w.Total == nil {
		return nil, nil
	}
	if w.Total != nil && w.Total.Field != "" {
		return nil, errors.New("a site's total is of bytes, and takes no field")
	}
	const head, body policy.Op = "head", "body"
	set, err := rows.Compile([]policy.Row{
		{Resource: "/", Op: head, Where: &policy.Where{Count: w.Count}},
		{Resource: "/", Op: body, Where: &policy.Where{MaxBytes: w.MaxBytes, Total: w.Total}},
	}, map[policy.Op]rows.Op{head: {Effect: rows.Replaces}, body: {Effect: rows.Replaces}}, nil)
	if err != nil {
		return nil, err
	}
	l := &limit{row: row, sized: w.MaxBytes != nil || w.Total != nil}
	if l.head, err = set.Admit(policy.RoleApp, head, "/"); err == nil {
		l.body, err = set.Admit(policy.RoleApp, body, "/")
	}
	return l, err
}

// charge keeps a charge only if then succeeds.
func (l *limit) charge(m rows.Match, size int64, then func() error) error {
	var later error
	err := m.Decide(context.Background(), rows.Act{
		Lock:    new(sync.Mutex), // there is no resource to keep still
		Inspect: func() (rows.Facts, error) { return rows.Facts{Body: io.NewSectionReader(nil, 0, size)}, nil },
		Do: func() error {
			later = then()
			return later
		},
	})
	if later != nil {
		return later
	}
	return l.named(err)
}

// named puts the policy's row in place of the kit's.
func (l *limit) named(err error) error {
	v, ok := errors.AsType[wire.Verdict](err)
	if !ok {
		return err
	}
	v.Row = l.row
	return v
}

// Limits are those that bear on one request. Their errors are [wire.Verdict]s.
type Limits []*limit

// Sized names a row that bounds bodies, if there is one.
func (all Limits) Sized() string {
	if i := slices.IndexFunc(all, func(l *limit) bool { return l.sized }); i >= 0 {
		return all[i].row
	}
	return ""
}

// TakeNoBody reports whether a row refuses even one byte of a body.
func (all Limits) TakeNoBody() bool {
	return slices.ContainsFunc(all, func(l *limit) bool { return l.screen(1) != nil })
}

// Admit charges a request and the stated length of its body to every row, and
// calls then. If a row refuses or then fails, nothing is charged.
func (all Limits) Admit(length int64, then func() error) error {
	if len(all) == 0 {
		return then()
	}
	l := all[0]
	if err := l.screen(length); err != nil {
		return err
	}
	return l.charge(l.head, 0, func() error {
		return l.charge(l.body, length, func() error { return all[1:].Admit(length, then) })
	})
}

// Pass charges the next piece of a body of unstated length, which with it has grown to size.
func (all Limits) Pass(piece, size int64) error {
	if len(all) == 0 {
		return nil
	}
	l := all[0]
	if err := l.screen(size); err != nil {
		return err
	}
	return l.charge(l.body, piece, func() error { return all[1:].Pass(piece, size) })
}

func (l *limit) screen(size int64) error {
	if l.body.Screen(size, "") != nil {
		return wire.Deny(l.row, "the request's body is larger than the row allows")
	}
	return nil
}
