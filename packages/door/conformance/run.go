package conformance

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/text"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Run runs a suite against a running node, as the app. The vectors write to the
// node's target. One whose rows the node does not hold is inconclusive.
func Run(ctx context.Context, app *wire.Client, suite Suite) (Report, error) {
	return (&runner{app: app}).run(ctx, suite)
}

type runner struct {
	app *wire.Client
	// fresh says that the node was started for this run.
	fresh    bool
	word     string
	held     []string // the node's rows
	requests int
}

// inconclusiveError is the error of a step that shows nothing about the node.
type inconclusiveError struct{ error }

func (r *runner) run(ctx context.Context, suite Suite) (Report, error) {
	ask, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	hello, err := r.app.Hello(ask)
	if err != nil {
		return Report{}, err
	} else if hello.Door != suite.Door {
		return Report{}, fmt.Errorf("the vectors are for %s, and the node is a %q", suite.Door, text.Clip(hello.Door, 80))
	}
	rows, err := r.app.Policy(ask)
	if err != nil {
		return Report{}, err
	}
	for _, row := range rows.Rows {
		r.held = append(r.held, canonical(row))
	}
	r.word, r.requests = strings.ToLower(rand.Text()[:10]), 2
	report := Report{Node: text.Plain(hello.Name), Mode: policy.Mode(text.Plain(string(hello.Mode)))}
	for _, v := range suite.Vectors {
		report.Results = append(report.Results, resultOf(v.Name, r.vector(ctx, v)))
	}
	return report, ctx.Err()
}

func canonical(row policy.Row) string {
	written, _ := json.Marshal(row) // it was decoded from JSON
	if text, err := policy.Canonical(written); err == nil {
		return string(text)
	}
	return string(written)
}

func resultOf(name string, err error) Result {
	if err == nil {
		return Result{Name: name, Outcome: Held}
	}
	result := Result{name, Refused, text.Plain(text.Clip(err.Error(), 500))}
	if _, ok := errors.AsType[inconclusiveError](err); ok {
		result.Outcome = Inconclusive
	}
	return result
}

func (r *runner) vector(ctx context.Context, v Vector) error {
	for _, row := range v.Rows {
		if !slices.Contains(r.held, canonical(row)) {
			return inconclusiveError{fmt.Errorf("the node does not hold the row %v", row)}
		}
	}
	for i, step := range v.Steps {
		r.requests++
		err := step.with(r.word).run(ctx, r.app)
		if err != nil && step.Fresh && !r.fresh {
			err = inconclusiveError{fmt.Errorf("%w, and it needs a node that has just started", err)}
		}
		if err != nil {
			return fmt.Errorf("step %d, %s %s: %w", i+1, step.Method, step.Path, err)
		}
	}
	return nil
}
