package dbdoor

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// maxShown is the longest request that the person can be shown whole.
const maxShown = 800

// approve asks the person about each step, for each row that wants it.
func (s *service) approve(ctx context.Context, subject string, steps []*step) error {
	for _, step := range steps {
		for _, l := range step.limits {
			if !l.Approval {
				continue
			}
			text, err := json.Marshal(step.request)
			if err != nil {
				return err
			} else if len(text) > maxShown {
				return step.withStepNumber(deny(l, "the person can be shown a request of %d bytes at most", maxShown).WithHint("send it in smaller pieces"))
			}
			q := approval.Question{Subject: subject, Op: step.Op, Resource: "/" + step.Table, Row: l.Row.String(), Seconds: l.ApprovalSeconds, Detail: string(text)}
			if step.chargeOnly && step.Op != dbrules.OpSelect {
				q.Op, q.Detail = dbrules.OpSelect, "to see what passes the filter of "+q.Detail
			} else if !step.chargeOnly {
				q.Detail = fmt.Sprintf("records changed: %d, by %s", step.changed, text)
			}
			if s.ask == nil || !s.ask(ctx, q) {
				return wire.Deny(q.Row, "the person did not approve this").WithHint("they answer with `sharness-ai approve` while the request waits")
			}
		}
	}
	return nil
}
