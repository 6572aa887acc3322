// Package rules holds calls of a model to the llm door's rows. Every row that
// covers a call must hold. Refusals are [wire.Verdict] errors that name their row.
package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/rows"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const defaultWait = 10 * time.Minute

// Set is the door's rows, with their counts. It is safe for concurrent use.
type Set struct {
	// Wait is how long an upstream may be silent.
	Wait time.Duration

	byOp  map[policy.Op][]policy.Row
	sites []policy.Row
	// content has the rows about arguments and answers, which are the kit's conditions.
	content *rows.Set
	ledger  ledger
	values  values
}

// Compile refuses any row that could not be held, so that none is ignored.
// sites are the app's rows in the net door.
func Compile(all, sites []policy.Row, ask rows.Ask) (_ *Set, err error) {
	s := &Set{byOp: map[policy.Op][]policy.Row{}, sites: sites}
	for _, row := range all {
		if err := s.add(row); err != nil {
			return nil, fmt.Errorf("cannot hold the row %q: %w", row, err)
		}
	}
	s.Wait = cmp.Or(s.Wait, defaultWait)
	ops := map[policy.Op]rows.Op{llmrules.OpUse: {Effect: rows.Replaces}, llmrules.OpAnswer: {Effect: rows.Replaces}}
	s.content, err = rows.Compile(slices.Concat(s.byOp[llmrules.OpUse], s.byOp[llmrules.OpAnswer]), ops, ask)
	return s, err
}

func (s *Set) add(row policy.Row) error {
	if err := llmrules.CheckModelRow(row); err != nil {
		return err
	}
	if row.Op == llmrules.OpWait {
		wait, _ := time.ParseDuration(row.Resource) // it has been checked
		s.Wait = min(wait, cmp.Or(s.Wait, wait))
	}
	s.byOp[row.Op] = append(s.byOp[row.Op], row)
	s.ledger.add(row)
	return nil
}

// covering returns the rows of an op that bear on a lane.
func (s *Set) covering(op policy.Op, lane string) []policy.Row {
	return slices.DeleteFunc(slices.Clone(s.byOp[op]), func(r policy.Row) bool { return !policy.Within(lane, r.Resource) })
}
