package bash

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	bashclient "github.com/sharness-ai/sharness-go/packages/bash/client"
	bashrules "github.com/sharness-ai/sharness-go/packages/bash/rules"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/rows"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// maxShown is the longest description of a command that the person is asked about.
// A question is clipped beyond it, and nobody should approve what they cannot see.
const maxShown = 4000

// rules are the door's rows, by op.
type rules struct {
	runs     *rows.Set
	offered  []policy.Row
	programs []policy.Row
	args     []policy.Row
	ask      rows.Ask
}

func compile(setup door.Setup) (_ *rules, err error) {
	r := &rules{ask: func(ctx context.Context, q approval.Question) bool {
		q.Detail, _ = ctx.Value(detailKey{}).(string)
		return len(q.Detail) <= maxShown && setup.Ask != nil && setup.Ask(ctx, q)
	}}
	for _, row := range setup.Policy.Rows {
		if err := r.add(row); err != nil {
			return nil, fmt.Errorf("cannot hold the row %q: %w", row, err)
		}
	}
	r.runs, err = rows.Compile(r.offered, map[policy.Op]rows.Op{bashrules.OpRun: {Effect: rows.Reads}}, r.ask)
	return r, err
}

func (r *rules) add(row policy.Row) error {
	if err := row.Where.Only(bashrules.Vocabulary{}.Conditions(row.Op)...); err != nil {
		return err
	}
	w := row.Conditions()
	switch {
	case row.Op == bashrules.OpRun:
		if path.Dir(row.Resource) != "/" || row.Resource == "/" {
			return errors.New(`it needs a profile such as "/build"`)
		}
		r.offered = append(r.offered, row)
	case row.Subject != "":
		return errors.New("only a run row has a subject; the others hold for every caller")
	case row.Op == policy.OpExec:
		r.programs = append(r.programs, row)
	case row.Op == bashrules.OpArgs && (w.Never || w.Approval):
		r.args = append(r.args, row)
		return bashrules.CheckCommandWords(row.Resource)
	default:
		return errors.New("a row is run, exec with no condition, or args with never or approval")
	}
	return nil
}

// profile returns the profile that a request means, if a row offers it to the subject.
func (r *rules) profile(subject, asked string) (string, error) {
	var names []string
	for _, row := range r.offered {
		if row.For() == subject {
			names = append(names, row.Resource[1:])
		}
	}
	for _, name := range []string{bashrules.ProfileBuild, bashrules.ProfileAdmin, bashrules.ProfileAnalyse} {
		if asked == "" && slices.Contains(names, name) {
			asked = name
		}
	}
	if !slices.Contains(names, asked) {
		return "", wire.Deny("built-in: default deny", "no row offers that profile").
			WithHint("offered: " + cmp.Or(strings.Join(slices.Compact(names), ", "), "none") + "; the policy lists them in commands.profiles")
	}
	return asked, nil
}

type detailKey struct{}

// decide returns nil if the command may start, and by then has counted it.
func (r *rules) decide(ctx context.Context, m rows.Match, q approval.Question, c bashclient.Request) error {
	if r.programs != nil && !slices.ContainsFunc(r.programs, func(row policy.Row) bool { return namesProgram(row.Resource, c.Args[0]) }) {
		return wire.Deny("built-in: only the listed programs", "no exec row names this program").WithHint("add its path to commands.programs")
	}
	var asking []policy.Row
	for _, row := range r.args {
		if !mentions(c.Args, strings.Fields(row.Resource)) {
			continue
		} else if row.Where.Never {
			return wire.Deny(row.String(), "a command with these words is never allowed")
		}
		asking = append(asking, row)
	}
	detail := describe(c)
	ctx = context.WithValue(ctx, detailKey{}, detail)
	for _, row := range asking {
		q.Row, q.Seconds = row.String(), row.Where.ApprovalSeconds
		if !r.ask(ctx, q) {
			return explain(wire.Deny(q.Row, "the person did not approve this").WithHint("they answer with `sharness-ai approve` while the request waits"), detail)
		}
	}
	return explain(m.Decide(ctx, rows.Act{
		Lock: new(sync.Mutex), Inspect: func() (rows.Facts, error) { return rows.Facts{}, nil }, Do: func() error { return nil },
	}), detail)
}

func explain(err error, detail string) error {
	if v, ok := errors.AsType[wire.Verdict](err); ok && len(detail) > maxShown {
		return v.WithHint(fmt.Sprintf("a command of more than %d bytes is too long to show, so it cannot be approved", maxShown))
	}
	return err
}

// describe is all that the person needs to know of a command.
func describe(c bashclient.Request) string {
	detail := fmt.Sprintf("%q", c.Args)
	if c.Dir != "" {
		detail += fmt.Sprintf(" in %q", c.Dir)
	}
	if c.Stdin != "" {
		detail += fmt.Sprintf(", with the input %q", c.Stdin)
	}
	if c.StreamStdin {
		detail += ", with input to come that you will not see"
	}
	return detail
}
