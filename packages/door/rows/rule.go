package rows

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/internal/schema"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// rule is a compiled row.
type rule struct {
	name, subject, resource string
	ops                     []policy.Op
	where                   policy.Where
	// judged is what the row's conditions apply to. If its op covers both reads
	// and changes that is the changes, so that "*" does not ration reading.
	judged Effect
	schema *schema.Schema
	limits []*limit
}

// Refusal is a condition's verdict before it has its row's name.
type Refusal struct{ Reason, Hint, Detail string }

func (r Refusal) Error() string { return r.Reason }

func refuse(format string, args ...any) Refusal { return Refusal{Reason: fmt.Sprintf(format, args...)} }

func (r *rule) isFor(subject string, op policy.Op) bool {
	return r.subject == subject && slices.Contains(r.ops, op)
}

func newRule(row policy.Row, ops map[policy.Op]Op, own Extension) (*rule, error) {
	r := &rule{name: row.String(), subject: row.For(), resource: row.Resource, where: row.Conditions()}
	for name, op := range ops {
		if row.Op == policy.OpAny || row.Op == name || row.Op == op.PartOf && row.Op != "" {
			r.ops, r.judged = append(r.ops, name), r.judged|op.Effect
		}
	}
	if r.judged&Changes != 0 {
		r.judged &= Changes
	}
	if r.ops == nil {
		return nil, fmt.Errorf("the door has no op %q", row.Op)
	}
	for _, p := range append([]string{r.resource}, r.where.Within...) {
		if !path.IsAbs(p) || path.Clean(p) != p {
			return nil, fmt.Errorf(`%q is not a normalised path that starts with "/"`, p)
		}
	}
	if err := r.checkScope(own); err != nil {
		return nil, err
	}
	return r, r.compile()
}

// bearsOn has every condition that this package holds, with the effects that it can bear on.
var bearsOn = map[string]Effect{
	"never": Reads | Changes, "within": Reads | Changes, "count": Reads | Changes,
	"approval": Reads | Changes, "approval_seconds": Reads | Changes,
	"max_bytes": Reads | Stores, "refuse_secrets": Reads | Stores, "total": Reads | Stores,
	"schema": Stores, "range": Stores, "executable": Stores,
}

// checkScope refuses a condition that is unknown here, or could never bear on the row's op.
func (r *rule) checkScope(own Extension) error {
	w := r.where
	for _, key := range w.Keys() {
		if r.judged&(bearsOn[key]|own.BearsOn[key]) == 0 {
			return fmt.Errorf("%s has no meaning for this op", key)
		}
	}
	if w.Total != nil && w.Total.Field != "" && r.judged&Stores == 0 {
		return errors.New("a total of a field has no meaning for this op")
	}
	if own.Validate != nil {
		return own.Validate(w)
	}
	return nil
}

func (r *rule) compile() (err error) {
	w := r.where
	if w.Schema != nil {
		if r.schema, err = schema.Compile(w.Schema); err != nil {
			return fmt.Errorf("its schema: %w", err)
		}
	}
	if w.Count != nil {
		r.limits = append(r.limits, newCount(*w.Count))
	}
	if w.Total != nil {
		r.limits = append(r.limits, newTotal(*w.Total))
	}
	return nil
}

// checkRecords holds each record that is stored to the row's schema and range.
func (r *rule) checkRecords(effect Effect, f *Facts) error {
	if r.schema != nil {
		records, err := f.records(effect)
		if err != nil {
			return err
		}
		for _, record := range records {
			if err := r.schema.Check(record); err != nil {
				return Refusal{Reason: "the content does not fit the row's schema", Detail: err.Error()}
			}
		}
	}
	if r.where.Range != nil {
		return checkRange(*r.where.Range, effect, f)
	}
	return nil
}
